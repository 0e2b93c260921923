"""The makers of csrc/loops' kernels and of their arguments, in the form that a trace can replay."""

from opgraph.kernels.cpu.extension import native
from opgraph.shape_inference.tracing import traceable

Around = traceable(native.Around)
CopyAxis = traceable(native.CopyAxis)
CopyPiece = traceable(native.CopyPiece)
Picking = traceable(native.Picking)
copy = traceable(native.copy)
find_extreme = traceable(native.find_extreme)
gather = traceable(native.gather)
gather_grad = traceable(native.gather_grad)
normalize_batch = traceable(native.normalize_batch)
normalize_batch_grad = traceable(native.normalize_batch_grad)
reduce = traceable(native.reduce)
set_row = traceable(native.set_row)
softmax = traceable(native.softmax)
