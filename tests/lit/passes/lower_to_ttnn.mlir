// RUN: tilewright-opt %s --split-input-file --lower-to-ttnn --simplify | FileCheck %s

// CHECK-LABEL: @elementwise
func.func @elementwise(%x: tensor<4x6xf32>, %y: tensor<6xf32>) -> tensor<4x6xi1> {
  // CHECK: "ttnn.reshape"(%arg1) <{shape = [1 : i32, 6 : i32]}>
  %0 = stablehlo.broadcast_in_dim %y, dims = [1] : (tensor<6xf32>) -> tensor<4x6xf32>
  // CHECK: "ttnn.divide"
  %1 = stablehlo.divide %x, %0 : tensor<4x6xf32>
  // CHECK: stablehlo.remainder
  %2 = stablehlo.remainder %1, %x : tensor<4x6xf32>
  // CHECK: "ttnn.ge"
  %3 = stablehlo.compare GE, %2, %x : (tensor<4x6xf32>, tensor<4x6xf32>) -> tensor<4x6xi1>
  // CHECK: "ttnn.logical_not"
  %4 = stablehlo.not %3 : tensor<4x6xi1>
  return %4 : tensor<4x6xi1>
}

// -----

// CHECK-LABEL: @product_takes_the_transpose
// CHECK-NEXT: "ttnn.matmul"(%arg0, %arg1) <{transpose_a = false, transpose_b = true}>
func.func @product_takes_the_transpose(%x: tensor<4x6xbf16>, %w: tensor<5x6xbf16>) -> tensor<4x5xbf16> {
  %0 = stablehlo.transpose %w, dims = [1, 0] : (tensor<5x6xbf16>) -> tensor<6x5xbf16>
  %1 = stablehlo.dot_general %x, %0, contracting_dims = [1] x [0] : (tensor<4x6xbf16>, tensor<6x5xbf16>) -> tensor<4x5xbf16>
  return %1 : tensor<4x5xbf16>
}

// -----

// The image stays flat and channels-last between the two.
// CHECK-LABEL: @convolution_and_pool
// CHECK: "ttnn.permute"(%arg0) <{permutation = array<i64: 0, 2, 3, 1>}>
// CHECK: %[[FLAT:.*]] = "ttnn.conv2d"{{.*}}padding = array<i32: 1, 1>{{.*}} -> tensor<1x1x64x5xf32>
// CHECK-NEXT: "ttnn.max_pool2d"(%[[FLAT]]){{.*}}kernel_size = array<i32: 2, 2>{{.*}} -> tensor<1x1x16x5xf32>
func.func @convolution_and_pool(%x: tensor<1x3x8x8xf32>, %w: tensor<5x3x3x3xf32>) -> tensor<1x5x4x4xf32> {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1, feature_group_count = 1}
      : (tensor<1x3x8x8xf32>, tensor<5x3x3x3xf32>) -> tensor<1x5x8x8xf32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %1 = "stablehlo.reduce_window"(%0, %lowest) <{window_dimensions = array<i64: 1, 1, 2, 2>, window_strides = array<i64: 1, 1, 2, 2>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<1x5x8x8xf32>, tensor<f32>) -> tensor<1x5x4x4xf32>
  return %1 : tensor<1x5x4x4xf32>
}

// -----

// CHECK-LABEL: @transposed_convolution
// CHECK: "ttnn.conv_transpose2d"{{.*}}padding = array<i32: 0, 0>, stride = array<i32: 2, 2>
func.func @transposed_convolution(%x: tensor<1x4x7x7xf32>, %w: tensor<2x2x6x4xf32>) -> tensor<1x6x14x14xf32> {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[0, 1, o, i]->[b, f, 0, 1],
      window = {pad = [[1, 1], [1, 1]], lhs_dilate = [2, 2]} {batch_group_count = 1, feature_group_count = 1}
      : (tensor<1x4x7x7xf32>, tensor<2x2x6x4xf32>) -> tensor<1x6x14x14xf32>
  return %0 : tensor<1x6x14x14xf32>
}

// -----

// Only a reduction that starts from its identity has a TT-NN form.
// CHECK-LABEL: @reductions
// CHECK: "ttnn.sum"(%arg0) <{dim_arg = [1 : i32], keep_dim = false}>
// CHECK: stablehlo.reduce
func.func @reductions(%x: tensor<4x6xf32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x6xf32>, tensor<f32>) -> tensor<4xf32>
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.maximum across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// -----

// CHECK-LABEL: @movement
func.func @movement(%table: tensor<9x4xf32>) -> tensor<8x3xf32> {
  // CHECK: "ttnn.arange"() <{end = 3 : i64, start = 0 : i64, step = 1 : i64}>
  %rows = stablehlo.iota dim = 0 : tensor<3xi32>
  // CHECK: "ttnn.embedding"
  %0 = "stablehlo.gather"(%table, %rows) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
      start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>}> : (tensor<9x4xf32>, tensor<3xi32>) -> tensor<3x4xf32>
  // CHECK: "ttnn.slice_static"{{.*}}step = [1 : i32, 2 : i32]
  %1 = stablehlo.slice %0 [0:3, 0:4:2] : (tensor<3x4xf32>) -> tensor<3x2xf32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  // CHECK: "ttnn.pad"{{.*}}padding = array<i32: 1, 0, 0, 1>
  %2 = stablehlo.pad %1, %one, low = [1, 0], high = [0, 1], interior = [0, 0] : (tensor<3x2xf32>, tensor<f32>) -> tensor<4x3xf32>
  // CHECK: "ttnn.concat"{{.*}}dim = 0 : si32
  %3 = stablehlo.concatenate %2, %2, dim = 0 : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<8x3xf32>
  return %3 : tensor<8x3xf32>
}
