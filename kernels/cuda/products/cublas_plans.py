"""Matrix products as cuBLASLt takes them. It is column-major, so it is asked for result.T = right.T @ left.T."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from ctypes import byref, c_double, c_float, c_int, c_int64, c_size_t, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from typing import Any, NamedTuple

from opgraph.dtypes import FLOAT32, FLOAT64, DType, accumulator
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.launches import PACK_BYTES
from opgraph.kernels.cuda.products import cublas
from opgraph.kernels.cuda.products.cublas import Descriptor
from opgraph.kernels.cuda.products.engines import TUNED_ENGINES, Engine, Problem, workspace_limit
from opgraph.options import Options

_USEFUL_WORKSPACE = 32 << 20  # bytes, as NVIDIA advises for its largest GPUs
_ACTIVATIONS = {"": 0, "relu": cublas.EPILOGUE_RELU, "gelu": cublas.EPILOGUE_GELU}


class Matrices(NamedTuple):
    """Dense row-major matrices as they are stored. With `shared`, one serves the whole batch."""

    rows: int
    columns: int
    transposed: bool = False
    shared: bool = False


class Descriptors(NamedTuple):
    """In the order of cuBLASLt's A, B and D, which has the layout of C too."""

    operation: Descriptor
    right: Descriptor
    left: Descriptor
    result: Descriptor


@dataclass(frozen=True)
class Matmul(Problem):
    """activation(left @ right + residual + bias). The last two have the result's dtype, and "gelu" is the tanh form."""

    library = "cublas"
    batches: int
    left: Matrices
    right: Matrices
    result: Matrices
    result_dtype: DType
    residual: bool = False
    bias: bool = False
    activation: str = ""

    def compute_type(self, options: Options) -> int:
        if self.dtype == FLOAT64:
            return cublas.COMPUTE_64F
        return cublas.COMPUTE_32F_FAST_TF32 if self.dtype == FLOAT32 and options.tf32 else cublas.COMPUTE_32F

    def describe(self, options: Options) -> Descriptors:
        operation = Descriptor("MatmulDesc", self.compute_type(options), cublas.DATA_TYPES[accumulator(self.dtype)])
        operation.set(cublas.DESC_TRANSA, c_int(self.right.transposed))
        operation.set(cublas.DESC_TRANSB, c_int(self.left.transposed))
        epilogue = _ACTIVATIONS[self.activation]
        if self.bias:
            epilogue |= cublas.EPILOGUE_BIAS
            operation.set(cublas.DESC_BIAS_POINTER, c_void_p(PACK_BYTES))  # Until a launch, only its alignment counts.
        operation.set(cublas.DESC_EPILOGUE, c_uint32(epilogue or cublas.EPILOGUE_DEFAULT))
        right, left = self._layout(self.right, self.dtype), self._layout(self.left, self.dtype)
        return Descriptors(operation, right, left, self._layout(self.result, self.result_dtype))

    def engines(self, options: Options, card: Card) -> Iterator[Engine]:
        descriptors, found = self.describe(options), c_int()
        results = (cublas.HeuristicResult * (TUNED_ENGINES if options.autotune else 1))()
        arguments = (*descriptors, descriptors.result, self._preference(options), len(results), results, byref(found))
        refusals = cublas.STATUS_NOT_SUPPORTED, cublas.STATUS_INVALID_VALUE
        with card.selected():
            cublas.call("MatmulAlgoGetHeuristic", cublas.handle(card), *arguments, tolerated=refusals)
        for rank, result in enumerate(results[: found.value]):
            if not result.state:
                yield _Algorithm(self, descriptors, result, f"choice {rank + 1}", result.workspace_size)

    def _layout(self, matrices: Matrices, dtype: DType) -> Descriptor:
        rows, columns, _, shared = matrices
        layout = Descriptor("MatrixLayout", cublas.DATA_TYPES[dtype], *map(c_uint64, (columns, rows, columns)))
        if self.batches > 1:
            layout.set(cublas.LAYOUT_BATCH_COUNT, c_int(self.batches))
            layout.set(cublas.LAYOUT_STRIDED_BATCH_OFFSET, c_int64(0 if shared else rows * columns))
        return layout

    def _preference(self, options: Options) -> Descriptor:
        preference = Descriptor("MatmulPreference")
        preference.set(cublas.PREF_MAX_WORKSPACE_BYTES, c_uint64(min(workspace_limit(options), _USEFUL_WORKSPACE)))
        # The other schemes keep partial sums in the result's type.
        is_wide = self.result_dtype == accumulator(self.dtype)
        schemes = cublas.REDUCTION_SCHEME_MASK if is_wide else cublas.REDUCTION_SCHEME_COMPUTE_TYPE
        preference.set(cublas.PREF_REDUCTION_SCHEME_MASK, c_uint32(schemes))
        for attribute in cublas.PREF_MIN_ALIGNMENTS:
            preference.set(attribute, c_uint32(PACK_BYTES))
        return preference


@dataclass
class _Algorithm(Engine):
    problem: Matmul
    descriptors: Descriptors
    choice: cublas.HeuristicResult
    name: str
    workspace_bytes: int

    def start(self, addresses: Mapping[str, int], workspace: int, card: Card, stream: Any) -> None:
        operation, right, left, result = self.descriptors
        at = {role: c_void_p(address) for role, address in addresses.items()}
        scalar = c_double if self.problem.dtype == FLOAT64 else c_float
        if self.problem.bias:
            operation.set(cublas.DESC_BIAS_POINTER, at["bias"])
        cublas.call(
            "Matmul",
            cublas.handle(card),
            operation,
            *(byref(scalar(1)), at["right"], right, at["left"], left),
            *(byref(scalar(self.problem.residual)), at.get("residual", at["result"]), result),
            *(at["result"], result),
            byref(self.choice.algo),
            *(c_void_p(workspace), c_size_t(self.workspace_bytes)),
            c_void_p(stream.ptr),
        )
