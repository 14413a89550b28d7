// RUN: tilewright-opt %s --lower-composites | FileCheck %s

// CHECK-LABEL: @main
func.func @main(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
  // CHECK-NEXT: "ttnn.rms_norm"(%arg0) <{epsilon = 5.000000e-01 : f32}>
  %0 = stablehlo.composite "tenstorrent.rms_norm" %x {decomposition = @formula,
      composite_attributes = {epsilon = 0.5 : f32, normalized_shape = [8]}} : (tensor<2x8xf32>) -> tensor<2x8xf32>
  // Two normalised dimensions, an attribute that the op lacks, and a broken rule each keep theirs.
  // CHECK-COUNT-3: stablehlo.composite
  %1 = stablehlo.composite "tenstorrent.rms_norm" %0 {decomposition = @formula,
      composite_attributes = {epsilon = 0.5 : f32, normalized_shape = [2, 8]}} : (tensor<2x8xf32>) -> tensor<2x8xf32>
  %2 = stablehlo.composite "tenstorrent.gelu" %1 {decomposition = @formula,
      composite_attributes = {approximate = "tanh"}} : (tensor<2x8xf32>) -> tensor<2x8xf32>
  %3 = stablehlo.composite "tilewright.softmax" %2 {decomposition = @formula,
      composite_attributes = {dimension = 5 : si32}} : (tensor<2x8xf32>) -> tensor<2x8xf32>
  return %3 : tensor<2x8xf32>
}

func.func private @formula(%x: tensor<2x8xf32>) -> tensor<2x8xf32> {
  return %x : tensor<2x8xf32>
}
