# An op with a kernel for each device. In this folder:
#     python setup.py build_ext --inplace
#     opgraph check pair_sum.yaml
ops:
  pair_sum:
    doc: Adds neighbouring columns in pairs.
    stands_for: PairSum
    types: {T: [float32, float64]}
    inputs:
      x: {type: T, shape: "N L"}
    require:
      length_is_even: L % 2 == 0
    let:
      H: L // 2
    outputs:
      y: {type: T, shape: "N H"}
    gradient: "pair_sum_numpy:gradient"
    kernels:
      reference: "pair_sum_numpy:pair_sum"
      cpu: "pair_sum_native:pair_sum"
      cuda: "pair_sum_cuda:pair_sum"
