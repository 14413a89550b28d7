#include "dialect/type_rule.h"

#include "dialect/type_rule.cpp.inc"

namespace tilewright {

mlir::LogicalResult diagnose(mlir::Operation *op, llvm::function_ref<void()> rule) {
  std::string reason;
  try {
    rule();
    return mlir::success();
  } catch (const Error &error) {
    reason = error.what();
  }
  return mlir::emitError(op->getLoc()) << op->getName().stripDialect() << ": " << reason;
}

mlir::LogicalResult verifyTypeRule(mlir::Operation *op) {
  return diagnose(op, [&] {
    const TensorType inferred = mlir::cast<TypeRule>(op).inferType();
    const TensorType declared = typeOf(op->getResult(0));
    require(inferred == declared, "the result must be ", inferred, ", got ", declared);
  });
}

mlir::Value createOp(mlir::OpBuilder &builder, mlir::Location location, llvm::StringRef name,
                     mlir::ValueRange operands, const TensorType &declared,
                     const mlir::NamedAttrList &attributes, std::unique_ptr<mlir::Region> body) {
  mlir::OperationState state(location, name, operands, mlirType(builder.getContext(), declared),
                             attributes);
  if (body)
    state.addRegion(std::move(body));
  mlir::OwningOpRef<mlir::Operation *> op = mlir::Operation::create(state);
  mlir::Value result = op->getResult(0);
  result.setType(mlirType(builder.getContext(), mlir::cast<TypeRule>(*op).inferType()));
  builder.insert(op.release());
  return result;
}

std::string placeOf(mlir::Location location) {
  auto file = location->findInstanceOf<mlir::FileLineColLoc>();
  if (!file)
    return "";
  std::string place = file.getFilename().str();
  for (const unsigned number : {file.getLine(), file.getColumn()})
    if (number > 0)
      place += message(':', number);
  return place + ": ";
}

std::string placeOf(mlir::Operation *op) {
  auto name = mlir::dyn_cast<mlir::NameLoc>(op->getLoc());
  return message(placeOf(op->getLoc()),
                 (name ? name.getName().strref() : op->getName().stripDialect()).str(), ": ");
}

} // namespace tilewright
