def was_accepted(problem):
    return True
