include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/DialectBase.td"

def TtcoreDialect : Dialect {
  let name = "ttcore";
  let cppNamespace = "::tilewright::ttcore";
  let summary = "The types that tt-mlir's dialects share";
  let useDefaultTypePrinterParser = 1;
}

def TileType : TypeDef<TtcoreDialect, "Tile", [MemRefElementTypeInterface]> {
  let mnemonic = "tile";
  let summary = "A tile of a card's data type, such as `!ttcore.tile<32x32, bf16>`";
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, StringRefParameter<>:$data_type);
  let assemblyFormat = "`<` custom<Dimensions>($shape) `,` custom<Keyword>($data_type) `>`";
}
