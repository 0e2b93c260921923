ops:
  f_op:
    doc: The sum of the squares, and the sum, of each row.
    types: {T: [float32, float64]}
    inputs:
      x: {type: T, shape: "N L"}
    outputs:
      y: {type: T, shape: "N"}
      s: {type: T, shape: "N"}
    gradient: "m:grad"
    kernels: {reference: "m:ref"}
