// The pretty syntax prints as it was read, and so does the generic syntax once it is read back.
// RUN: tilewright-opt %s | FileCheck %s
// RUN: tilewright-opt %s --mlir-print-op-generic | tilewright-opt | FileCheck %s

func.func @main(%x: tensor<4x6xf32>, %i: tensor<i32>, %image: tensor<1x8x8x2xf32>, %kernel: tensor<3x3x2x5xf32>)
    -> (tensor<4x4xf32>, tensor<1x4x6x5xf32>, tensor<4xf32>, tensor<6xf32>, tensor<4x6xf32>) {
  // CHECK: stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  // CHECK: stablehlo.iota dim = 1 : tensor<4x6xf32>
  %iota = stablehlo.iota dim = 1 : tensor<4x6xf32>
  // CHECK: stablehlo.compare LT, %arg0, {{.*}}, FLOAT : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x6xi1>
  %less = stablehlo.compare LT, %x, %iota, FLOAT : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x6xi1>
  // CHECK: stablehlo.select {{.*}} : tensor<4x6xi1>, tensor<4x6xf32>
  %least = stablehlo.select %less, %x, %iota : tensor<4x6xi1>, tensor<4x6xf32>
  // CHECK: chlo.erf {{.*}} : tensor<4x6xf32> -> tensor<4x6xf32>
  %erf = chlo.erf %least : tensor<4x6xf32> -> tensor<4x6xf32>
  // CHECK: stablehlo.slice {{.*}} [1:3, 0:6:2] : (tensor<4x6xf32>) -> tensor<2x3xf32>
  %slice = stablehlo.slice %erf [1:3, 0:6:2] : (tensor<4x6xf32>) -> tensor<2x3xf32>
  // CHECK: stablehlo.pad {{.*}}, low = [1, 0], high = [1, 1], interior = [0, 1]
  %pad = stablehlo.pad %slice, %zero, low = [1, 0], high = [1, 1], interior = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<4x6xf32>
  // CHECK: stablehlo.reverse {{.*}}, dims = [0] : tensor<4x6xf32>
  %reverse = stablehlo.reverse %pad, dims = [0] : tensor<4x6xf32>
  // CHECK: stablehlo.dynamic_slice {{.*}}, %arg1, %arg1, sizes = [2, 3]
  %part = stablehlo.dynamic_slice %reverse, %i, %i, sizes = [2, 3] : (tensor<4x6xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
  // CHECK: stablehlo.dynamic_update_slice %arg0, {{.*}}, %arg1, %arg1 :
  %updated = stablehlo.dynamic_update_slice %x, %part, %i, %i : (tensor<4x6xf32>, tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<4x6xf32>
  // CHECK: stablehlo.dot_general %arg0, %arg0, contracting_dims = [1] x [1], precision = [DEFAULT, HIGHEST]
  %dot = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1], precision = [DEFAULT, HIGHEST] : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x4xf32>
  // CHECK: dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 1], pad = {{\[\[}}0, 1], [0, 0]], reverse = [true, false]}
  %convolved = stablehlo.convolution(%image, %kernel) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
      window = {stride = [2, 1], pad = [[0, 1], [0, 0]], reverse = [true, false]}
      {batch_group_count = 1, feature_group_count = 1} : (tensor<1x8x8x2xf32>, tensor<3x3x2x5xf32>) -> tensor<1x4x6x5xf32>
  // CHECK: stablehlo.reduce(%arg0 init: {{.*}}) applies stablehlo.add across dimensions = [1]
  %sum = stablehlo.reduce(%x init: %zero) across dimensions = [1] : (tensor<4x6xf32>, tensor<f32>) -> tensor<4xf32>
    reducer(%a: tensor<f32>, %b: tensor<f32>) {
      %c = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %c : tensor<f32>
    }
  // CHECK: #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>
  %row = "stablehlo.gather"(%x, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1, 6>} : (tensor<4x6xf32>, tensor<i32>) -> tensor<6xf32>
  return %dot, %convolved, %sum, %row, %updated : tensor<4x4xf32>, tensor<1x4x6x5xf32>, tensor<4xf32>, tensor<6xf32>, tensor<4x6xf32>
}
