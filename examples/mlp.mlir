// One layer of a perceptron: tanh(x @ w + b).
func.func @main(%x: tensor<16x768xf32>, %w: tensor<768x200xf32>, %b: tensor<200xf32>) -> tensor<16x200xf32> {
  %product = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<16x768xf32>, tensor<768x200xf32>) -> tensor<16x200xf32>
  %bias = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<200xf32>) -> tensor<16x200xf32>
  %sum = stablehlo.add %product, %bias : tensor<16x200xf32>
  %y = stablehlo.tanh %sum : tensor<16x200xf32>
  return %y : tensor<16x200xf32>
}
