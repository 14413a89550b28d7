// RUN: tilewright-opt %s --split-input-file --verify-diagnostics

func.func @main(%a: tensor<2xf32>, %b: tensor<3xf32>) -> tensor<3xf32> {
  // expected-error @below {{add: operand shapes must match, got [2] and [3]}}
  %r = stablehlo.add %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}

// -----

func.func @main(%a: tensor<2xf32>, %b: tensor<2xi32>) -> tensor<2xf32> {
  // expected-error @below {{element types must match, got float32 and int32}}
  %r = stablehlo.add %a, %b : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

func.func @main(%a: tensor<2xi32>) -> tensor<2xi32> {
  // expected-error @below {{operands must be floating-point, got int32}}
  %r = stablehlo.exponential %a : (tensor<2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// -----

func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{takes 2 operands, got 1}}
  %r = stablehlo.add %a : (tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<7xf32> {
  // expected-error @below {{element counts must match, got [2, 3] and [7]}}
  %r = stablehlo.reshape %a : (tensor<2x3xf32>) -> tensor<7xf32>
  return %r : tensor<7xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<3x3xf32> {
  // expected-error @below {{the permutation must not repeat, got 1 twice}}
  %r = stablehlo.transpose %a, dims = [1, 1] : (tensor<2x3xf32>) -> tensor<3x3xf32>
  return %r : tensor<3x3xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>) -> tensor<2x3xf32> {
  // expected-error @below {{the result must be float32[3, 2], got float32[2, 3]}}
  %r = stablehlo.transpose %a, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// -----

func.func @main(%a: tensor<3xf32>) -> tensor<4x3xf32> {
  // expected-error @below {{a size must be 1 or match the result's, got 3 and 4}}
  %r = stablehlo.broadcast_in_dim %a, dims = [0] : (tensor<3xf32>) -> tensor<4x3xf32>
  return %r : tensor<4x3xf32>
}

// -----

func.func @main(%a: tensor<3xf32>) -> tensor<4xf32> {
  // expected-error @below {{0 <= start <= limit <= size must hold, got 1, 5 and 3}}
  %r = stablehlo.slice %a [1:5] : (tensor<3xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) -> tensor<4x3xf32> {
  // expected-error @below {{shapes must match outside dimension 0, got [2, 3] and [2, 4]}}
  %r = stablehlo.concatenate %a, %b, dim = 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return %r : tensor<4x3xf32>
}

// -----

func.func @main(%a: tensor<3xf32>, %b: tensor<i32>) -> tensor<4xf32> {
  // expected-error @below {{the slice must fit in [3], got [4]}}
  %r = stablehlo.dynamic_slice %a, %b, sizes = [4] : (tensor<3xf32>, tensor<i32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  // expected-error @below {{the left operand's dimensions must be in [0, 2), got 2}}
  %r = stablehlo.dot_general %a, %b, contracting_dims = [2] x [0] : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %r : tensor<2x4xf32>
}

// -----

func.func @main(%a: tensor<1x5x8xf32>, %b: tensor<4x2x3xf32>) -> tensor<1x4x6xf32> {
  // expected-error @below {{the input must have 2 features in each of 2 groups, got 5}}
  %r = stablehlo.convolution(%a, %b) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
      {batch_group_count = 1, feature_group_count = 2} : (tensor<1x5x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return %r : tensor<1x4x6xf32>
}

// -----

func.func @main(%a: tensor<1x4x8xf32>, %b: tensor<4x2x3xf32>) -> tensor<1x4x6xf32> {
  // expected-error @below {{a stride must be at least 1, got 0}}
  %r = stablehlo.convolution(%a, %b) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [0]}
      {batch_group_count = 1, feature_group_count = 2} : (tensor<1x4x8xf32>, tensor<4x2x3xf32>) -> tensor<1x4x6xf32>
  return %r : tensor<1x4x6xf32>
}

// -----

func.func @main(%a: tensor<3xf32>, %b: tensor<f32>) -> tensor<f32> {
  // expected-error @below {{other bodies are not supported}}
  %r = stablehlo.reduce(%a init: %b) applies stablehlo.subtract across dimensions = [0] : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

// -----

func.func @main(%a: tensor<3xf32>) -> tensor<3xf32> {
  // expected-error @below {{the target @lapack is not supported}}
  %r = stablehlo.custom_call @lapack(%a) : (tensor<3xf32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}

// -----

func.func @main(%a: tensor<4x3xf32>, %i: tensor<2xi32>, %u: tensor<5x3xf32>) -> tensor<4x3xf32> {
  // expected-error @below {{the updates must be float32[2, 3], got float32[5, 3]}}
  %r = "stablehlo.scatter"(%a, %i, %u) ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    stablehlo.return %new : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<4x3xf32>, tensor<2xi32>, tensor<5x3xf32>) -> tensor<4x3xf32>
  return %r : tensor<4x3xf32>
}

// -----

func.func @main(%a: tensor<4xi64>) -> tensor<4xi64> {
  // expected-error @below {{only an ascending sort of int64 is supported}}
  %r = "stablehlo.sort"(%a) ({
  ^bb0(%x: tensor<i64>, %y: tensor<i64>):
    %before = stablehlo.compare LT, %y, %x : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) : (tensor<4xi64>) -> tensor<4xi64>
  return %r : tensor<4xi64>
}
