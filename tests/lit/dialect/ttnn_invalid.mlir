// RUN: tilewright-opt %s --split-input-file --verify-diagnostics

func.func @main(%a: tensor<2x3xf32>, %b: tensor<2xf32>) -> tensor<2x3xf32> {
  // expected-error @below {{add: shapes must broadcast, got [2] and [2, 3]}}
  %r = "ttnn.add"(%a, %b) : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<4x3xf32>) -> tensor<2x4xf32> {
  // expected-error @below {{contracting sizes must match, got 3 and 4}}
  %r = "ttnn.matmul"(%a, %b) : (tensor<2x3xf32>, tensor<4x3xf32>) -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<2xf32> {
  // expected-error @below {{the result must be float32[2, 1], got float32[2]}}
  %r = "ttnn.sum"(%a) <{dim_arg = [1 : i32], keep_dim = true}> : (tensor<2x3xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

func.func @main(%a: tensor<2xf32>, %b: tensor<5x3xf32>) -> tensor<2x3xf32> {
  // expected-error @below {{indices must be integers, got float32[2]}}
  %r = "ttnn.embedding"(%a, %b) : (tensor<2xf32>, tensor<5x3xf32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<2xf32>) -> tensor<2x3xf32> {
  // expected-error @below {{a weight or bias must be [3], got [2]}}
  %r = "ttnn.layer_norm"(%a, %b) <{epsilon = 1.0e-5 : f32}> : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// -----

func.func @main(%a: tensor<1x4x4x2xf32>) -> tensor<1x1x4x2xf32> {
  // expected-error @below {{the input must be [1, 1, 16, 2], got [1, 4, 4, 2]}}
  %r = "ttnn.max_pool2d"(%a) <{batch_size = 1 : si32, input_height = 4 : si32, input_width = 4 : si32,
      channels = 2 : si32, kernel_size = array<i32: 2, 2>, stride = array<i32: 2, 2>, padding = array<i32: 0, 0>,
      dilation = array<i32: 1, 1>, ceil_mode = false}> : (tensor<1x4x4x2xf32>) -> tensor<1x1x4x2xf32>
  return %r : tensor<1x1x4x2xf32>
}
