#include "dialect/ttnn/ops.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/DialectImplementation.h>

namespace tilewright {
namespace {

mlir::ParseResult parseDimensions(mlir::AsmParser &parser, llvm::SmallVector<int64_t> &shape) {
  return parser.parseDimensionList(shape, /*allowDynamic=*/true, /*withTrailingX=*/false);
}

void printDimensions(mlir::AsmPrinter &printer, llvm::ArrayRef<int64_t> shape) {
  printer.printDimensionList(shape);
}

mlir::ParseResult parseKeyword(mlir::AsmParser &parser, std::string &keyword) {
  return parser.parseKeywordOrString(&keyword);
}

void printKeyword(mlir::AsmPrinter &printer, llvm::StringRef keyword) { printer << keyword; }

/// Names layouts and buffers at the top of a module: `#ttnn_layout1`, `#dram`.
struct Aliases : mlir::OpAsmDialectInterface {
  using OpAsmDialectInterface::getAlias;
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(mlir::Attribute attribute, llvm::raw_ostream &stream) const override {
    if (auto buffer = mlir::dyn_cast<ttnn::BufferTypeAttr>(attribute))
      stream << stringifyEnum(buffer.getValue());
    else if (mlir::isa<ttnn::LayoutAttr>(attribute))
      stream << "ttnn_layout";
    else
      return AliasResult::NoAlias;
    return AliasResult::OverridableAlias;
  }
};

} // namespace
} // namespace tilewright

#include "dialect/ttnn/ops_dialect.cpp.inc"
#include "dialect/ttnn/ops_enums.cpp.inc"
#include "dialect/ttnn/ttcore_dialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialect/ttnn/ttcore_types.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialect/ttnn/ops_attributes.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/ttnn/ops.cpp.inc"

void tilewright::ttcore::TtcoreDialect::initialize() { addTypes<TileType>(); }

void tilewright::ttnn::TtnnDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialect/ttnn/ops_attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialect/ttnn/ops.cpp.inc"
      >();
  addInterfaces<Aliases>();
}
