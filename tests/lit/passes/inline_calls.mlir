// RUN: tilewright-opt %s --inline-calls | FileCheck %s

// CHECK: func.func @entry
// CHECK-NEXT: %0 = stablehlo.negate %arg0
// CHECK-NEXT: %1 = stablehlo.abs %0
// CHECK-NEXT: %2 = stablehlo.negate %1
// CHECK-NEXT: return %2
// CHECK-NOT: func.func
func.func @entry(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = call @outer(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = stablehlo.composite "some.op" %0 {decomposition = @inner} : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

func.func private @outer(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = call @inner(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = stablehlo.abs %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

func.func private @inner(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.negate %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
