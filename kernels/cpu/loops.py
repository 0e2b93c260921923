"""The makers of csrc/loops' kernels and of their arguments, in the form that a trace can replay."""

from opgraph.kernels.cpu.extension import native
from opgraph.shape_inference.tracing import traceable

Around = traceable(native.Around)
CopyAxis = traceable(native.CopyAxis)
CopyPiece = traceable(native.CopyPiece)
Detections = traceable(native.Detections)
Picking = traceable(native.Picking)
Scattering = traceable(native.Scattering)
accumulate = traceable(native.accumulate)
copy = traceable(native.copy)
find_extreme = traceable(native.find_extreme)
gather = traceable(native.gather)
gather_grad = traceable(native.gather_grad)
normalize_batch = traceable(native.normalize_batch)
normalize_batch_grad = traceable(native.normalize_batch_grad)
progression = traceable(native.progression)
random_uniform = traceable(native.random_uniform)
reduce = traceable(native.reduce)
scatter = traceable(native.scatter)
select_detections = traceable(native.select_detections)
set_row = traceable(native.set_row)
softmax = traceable(native.softmax)
top_k = traceable(native.top_k)
