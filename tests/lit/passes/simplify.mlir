// RUN: tilewright-opt %s --split-input-file --simplify | FileCheck %s

// CHECK-LABEL: @movement_merges
// CHECK-NEXT: %0 = stablehlo.transpose %arg0, dims = [2, 0, 1]
// CHECK-NEXT: return %0
func.func @movement_merges(%x: tensor<2x3x4xf32>) -> tensor<4x2x3xf32> {
  %0 = stablehlo.transpose %x, dims = [0, 2, 1] : (tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
  %1 = stablehlo.reshape %0 : (tensor<2x4x3xf32>) -> tensor<24xf32>
  %2 = stablehlo.reverse %1, dims = [0] : tensor<24xf32>
  %3 = stablehlo.reverse %2, dims = [0] : tensor<24xf32>
  %4 = stablehlo.reshape %3 : (tensor<24xf32>) -> tensor<2x4x3xf32>
  %5 = stablehlo.transpose %4, dims = [1, 0, 2] : (tensor<2x4x3xf32>) -> tensor<4x2x3xf32>
  return %5 : tensor<4x2x3xf32>
}

// -----

// CHECK-LABEL: @repeats_sink
// CHECK-NEXT: %0 = "ttnn.exp"(%arg1) : (tensor<1x3xf32>) -> tensor<1x3xf32>
// CHECK-NEXT: %1 = "ttnn.add"(%arg0, %0)
// CHECK-NEXT: return %1
func.func @repeats_sink(%x: tensor<5x3xf32>, %row: tensor<1x3xf32>) -> tensor<5x3xf32> {
  %0 = "ttnn.repeat"(%row) <{repeat_dims = #ttnn.shape<5x1>}> : (tensor<1x3xf32>) -> tensor<5x3xf32>
  %1 = "ttnn.exp"(%0) : (tensor<5x3xf32>) -> tensor<5x3xf32>
  %2 = "ttnn.add"(%x, %1) : (tensor<5x3xf32>, tensor<5x3xf32>) -> tensor<5x3xf32>
  return %2 : tensor<5x3xf32>
}

// -----

// CHECK-LABEL: @equal_ops_are_shared
// CHECK-NEXT: %0 = stablehlo.abs %arg0
// CHECK-NEXT: return %0, %0
func.func @equal_ops_are_shared(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %0 = stablehlo.abs %x : tensor<3xf32>
  %1 = stablehlo.abs %x : tensor<3xf32>
  return %0, %1 : tensor<3xf32>, tensor<3xf32>
}
