"""Which problems the libraries take on a card. tests/cuda/gpu/test_libraries.py holds these rules to their answers."""

from opgraph.dtypes import BFLOAT16, FLOAT16, FLOATS, accumulator
from opgraph.kernels.cuda.products.cublas_plans import Matmul


def is_accepted(problem):
    if isinstance(problem, Matmul):
        return problem.dtype in FLOATS and problem.result_dtype in (problem.dtype, accumulator(problem.dtype))
    depths = problem.query.sizes[-1], problem.value.sizes[-1]
    return problem.dtype in (FLOAT16, BFLOAT16) and all(depth % 8 == 0 and depth <= 256 for depth in depths)
