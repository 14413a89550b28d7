// RUN: tilewright-opt %s --fold-padding --simplify | FileCheck %s

// CHECK-LABEL: @zeros_around_the_image
// CHECK-NEXT: stablehlo.convolution(%arg0, %arg1)
// CHECK-SAME{LITERAL}: pad = [[2, 3]]
func.func @zeros_around_the_image(%x: tensor<1x8x2xf32>, %w: tensor<3x2x4xf32>) -> tensor<1x11x4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.pad %x, %zero, low = [0, 1, 0], high = [0, 3, 0], interior = [0, 0, 0] : (tensor<1x8x2xf32>, tensor<f32>) -> tensor<1x12x2xf32>
  %1 = stablehlo.convolution(%0, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[1, 0]]} {feature_group_count = 1, batch_group_count = 1} : (tensor<1x12x2xf32>, tensor<3x2x4xf32>) -> tensor<1x11x4xf32>
  return %1 : tensor<1x11x4xf32>
}

// CHECK-LABEL: @zeros_among_the_features
// CHECK: stablehlo.pad
func.func @zeros_among_the_features(%x: tensor<1x8x1xf32>, %w: tensor<3x2x4xf32>) -> tensor<1x6x4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.pad %x, %zero, low = [0, 0, 0], high = [0, 0, 1], interior = [0, 0, 0] : (tensor<1x8x1xf32>, tensor<f32>) -> tensor<1x8x2xf32>
  %1 = stablehlo.convolution(%0, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {feature_group_count = 1, batch_group_count = 1} : (tensor<1x8x2xf32>, tensor<3x2x4xf32>) -> tensor<1x6x4xf32>
  return %1 : tensor<1x6x4xf32>
}
