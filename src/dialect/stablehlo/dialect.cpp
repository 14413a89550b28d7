#include "dialect/stablehlo/ops.h"
#include "dialect/stablehlo/syntax.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/DialectImplementation.h>

#include "dialect/stablehlo/chlo_dialect.cpp.inc"
#include "dialect/stablehlo/ops_dialect.cpp.inc"
#include "dialect/stablehlo/ops_enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialect/stablehlo/ops_attributes.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/stablehlo/ops.cpp.inc"
#define GET_OP_CLASSES
#include "dialect/stablehlo/chlo.cpp.inc"

void tilewright::stablehlo::StableHloDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialect/stablehlo/ops_attributes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialect/stablehlo/ops.cpp.inc"
      >();
}

void tilewright::chlo::ChloDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialect/stablehlo/chlo.cpp.inc"
      >();
}
