ops:
  acme_double:
    doc: Its fast kernel crashes on three elements.
    inputs: {x: {type: float32, shape: "N"}}
    outputs: {y: {type: float32, shape: "N"}}
    kernels: {reference: "m:ref", cpu: "m:cpu"}
