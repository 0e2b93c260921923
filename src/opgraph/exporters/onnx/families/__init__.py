"""The mappings, by family. Importing a family adds it to the table."""

from opgraph.exporters.onnx.families import (  # noqa: F401
    bits,
    boxes,
    control_flow,
    convolution,
    elementwise,
    indexing,
    lists,
    normalization,
    pooling,
    products,
    reductions,
    resize,
    sequences,
    shapes,
    slicing,
    sources,
    spectra,
    text,
    windows,
)
