#ifndef TILEWRIGHT_TTNN_BASE
#define TILEWRIGHT_TTNN_BASE

include "dialect/type_rule.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def TtnnDialect : Dialect {
  let name = "ttnn";
  let cppNamespace = "::tilewright::ttnn";
  let summary = "Tenstorrent's TT-NN operations, with tt-mlir's names and syntax";
  let useDefaultAttributePrinterParser = 1;
  let dependentDialects = ["::tilewright::ttcore::TtcoreDialect"];
}

class TtnnOp<string mnemonic> : TensorOp<TtnnDialect, mnemonic>;

class TtnnEnum<string name, list<I32EnumCase> cases> : I32Enum<name, "", cases> {
  let cppNamespace = "::tilewright::ttnn";
}

class TtnnEnumAttr<EnumInfo info, string mnemonic> : EnumAttr<TtnnDialect, info, mnemonic> {
  let assemblyFormat = "`<` $value `>`";
}

def BufferType : TtnnEnum<"BufferType", [I32EnumCase<"Dram", 0, "dram">, I32EnumCase<"L1", 1, "l1">,
    I32EnumCase<"SystemMemory", 2, "system_memory">]>;
def MemoryLayout : TtnnEnum<"MemoryLayout", [I32EnumCase<"Interleaved", 0, "interleaved">]>;
def PageLayout : TtnnEnum<"PageLayout", [I32EnumCase<"RowMajor", 0, "row_major">,
    I32EnumCase<"Tile", 1, "tile">]>;

def BufferTypeAttr : TtnnEnumAttr<BufferType, "buffer_type">;
def MemoryLayoutAttr : TtnnEnumAttr<MemoryLayout, "tensor_memory_layout">;
def PageLayoutAttr : TtnnEnumAttr<PageLayout, "layout">;

def ShapeAttr : AttrDef<TtnnDialect, "Shape"> {
  let mnemonic = "shape";
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape);
  let assemblyFormat = "`<` custom<Dimensions>($shape) `>`";
}

def LayoutAttr : AttrDef<TtnnDialect, "Layout"> {
  let mnemonic = "ttnn_layout";
  let summary = "How a tensor folds into rows and columns, and where it lies";
  let parameters = (ins "::mlir::AffineMap":$linear, ArrayRefParameter<"int64_t">:$grid,
      "::mlir::MemRefType":$memref, OptionalParameter<"MemoryLayoutAttr">:$memory_layout);
  let assemblyFormat = [{
    `<` $linear `,` ` ` `<` custom<Dimensions>($grid) `>` `,` $memref (`,` $memory_layout^)? `>`
  }];
}

#endif
