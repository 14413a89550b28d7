// RUN: tilewright-opt %s --assign-layouts | tilewright-opt | FileCheck %s

// CHECK-DAG: #dram = #ttnn.buffer_type<dram>
// CHECK-DAG: #[[IMAGE:.*]] = #ttnn.ttnn_layout<(d0, d1, d2, d3) -> (d0 * 128 + d1 * 32 + d2, d3), <1x1>, memref<4x1x!ttcore.tile<32x32, bf16>, #dram>, <interleaved>>
// CHECK-DAG: #[[IDS:.*]] = #ttnn.ttnn_layout<(d0) -> (0, d0), <1x1>, memref<1x2x!ttcore.tile<32x32, si32>, #dram>, <interleaved>>
// CHECK-DAG: #[[ROWS:.*]] = #ttnn.ttnn_layout<(d0, d1) -> (d0, d1), <1x1>, memref<9x70xbf16, #dram>, <interleaved>>
// CHECK-DAG: #[[HOST:.*]] = #ttnn.ttnn_layout<() -> (0, 0), <1x1>, memref<1x1xi64, #system_memory>>

// CHECK: @main(%arg0: tensor<1x4x14x14xbf16, #[[IMAGE]]>, %arg1: tensor<40xi32, #[[IDS]]>, {{.*}}, %arg3: tensor<i64, #[[HOST]]>)
func.func @main(%image: tensor<1x4x14x14xbf16>, %ids: tensor<40xi32>, %table: tensor<9x70xbf16>, %wide: tensor<i64>) -> tensor<40x70xbf16> {
  // CHECK: "ttnn.to_layout"(%arg2) <{layout = #ttnn.layout<row_major>}> {{.*}} -> tensor<9x70xbf16, #[[ROWS]]>
  %0 = "ttnn.embedding"(%ids, %table) : (tensor<40xi32>, tensor<9x70xbf16>) -> tensor<40x70xbf16>
  return %0 : tensor<40x70xbf16>
}
