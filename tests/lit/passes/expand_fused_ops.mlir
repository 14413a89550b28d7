// RUN: tilewright-opt %s --expand-fused-ops | FileCheck %s

// A 16-bit softmax is computed in f32 and rounded once.
// CHECK: stablehlo.convert %arg0 : (tensor<2x8xbf16>) -> tensor<2x8xf32>
// CHECK: applies stablehlo.maximum across dimensions = [1]
// CHECK: stablehlo.exponential
// CHECK: applies stablehlo.add across dimensions = [1]
// CHECK: stablehlo.convert {{.*}} -> tensor<2x8xbf16>
// CHECK-NEXT: return
func.func @main(%x: tensor<2x8xbf16>) -> tensor<2x8xbf16> {
  %0 = "ttnn.softmax"(%x) <{dimension = -1 : si32}> : (tensor<2x8xbf16>) -> tensor<2x8xbf16>
  return %0 : tensor<2x8xbf16>
}
