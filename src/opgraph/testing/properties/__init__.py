"""What must be true of a call. Each property is a function of the call that raises `Fault` if it is not."""


class Fault(Exception):  # noqa: N818  (a finding, which the report of a check holds)
    """A property is false."""


class Doubt(Fault):
    """A property seems false, but rounding could do that to one call. It is false if call after call says so."""


class NothingToCheck(Exception):  # noqa: N818
    """A property says nothing of this call, which therefore does not count as a case."""
