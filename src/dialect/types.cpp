#include "dialect/types.h"

#include <mlir/IR/AffineMap.h>
#include <mlir/Support/DebugStringHelper.h>

namespace tilewright {
namespace {

std::string companionOf(llvm::StringRef name) { return ("tilewright." + name).str(); }

mlir::AffineExpr toAffine(mlir::MLIRContext *context, const Size &size) {
  mlir::AffineExpr sum = mlir::getAffineConstantExpr(0, context);
  for (const auto &term : size.terms()) {
    mlir::AffineExpr value = mlir::getAffineConstantExpr(1, context);
    for (const auto &factor : term.factors)
      value =
          value *
          (factor->kind == Size::Atom::Kind::Symbol
               ? mlir::getAffineSymbolExpr(factor->id, context)
               : toAffine(context, factor->numerator).floorDiv(toAffine(context, factor->divisor)));
    sum = sum + value * term.coefficient;
  }
  return sum + size.offset();
}

Size fromAffine(mlir::AffineExpr expression) {
  if (auto constant = mlir::dyn_cast<mlir::AffineConstantExpr>(expression))
    return constant.getValue();
  if (auto symbol = mlir::dyn_cast<mlir::AffineSymbolExpr>(expression))
    return Size::symbol(static_cast<int>(symbol.getPosition()));
  auto binary = mlir::dyn_cast<mlir::AffineBinaryOpExpr>(expression);
  require(binary != nullptr, "a size must be written in symbols, got ",
          mlir::debugString(expression));
  const Size a = fromAffine(binary.getLHS()), b = fromAffine(binary.getRHS());
  switch (binary.getKind()) {
  case mlir::AffineExprKind::Add:
    return a + b;
  case mlir::AffineExprKind::Mul:
    return a * b;
  case mlir::AffineExprKind::Mod:
    return a % b;
  case mlir::AffineExprKind::CeilDiv:
    return ceilDivide(a, b);
  default:
    return a / b;
  }
}

mlir::AffineMapAttr toAttribute(mlir::MLIRContext *context, const Shape &sizes) {
  int symbols = 0;
  llvm::SmallVector<mlir::AffineExpr> results;
  for (const Size &size : sizes) {
    size.forEachAtom([&](const Size::Atom &atom) { symbols = std::max(symbols, atom.id + 1); });
    results.push_back(toAffine(context, size));
  }
  return mlir::AffineMapAttr::get(mlir::AffineMap::get(0, symbols, results, context));
}

Shape fromAttribute(mlir::AffineMapAttr attribute) {
  Shape sizes;
  for (const mlir::AffineExpr result : attribute.getValue().getResults())
    sizes.push_back(fromAffine(result));
  return sizes;
}

Axes integersOf(mlir::Attribute attribute, llvm::StringRef name) {
  if (auto array = mlir::dyn_cast<mlir::DenseI64ArrayAttr>(attribute))
    return array.asArrayRef();
  if (auto array = mlir::dyn_cast<mlir::DenseI32ArrayAttr>(attribute))
    return {array.asArrayRef().begin(), array.asArrayRef().end()};
  Axes values;
  auto append = [&](mlir::Attribute element) {
    auto integer = mlir::dyn_cast<mlir::IntegerAttr>(element);
    require(integer && integer.getValue().getBitWidth() <= 64 && std::ssize(values) < 2 * maxRank,
            name.str(), " must be a short list of integers");
    values.push_back(integer.getValue().getSExtValue());
  };
  if (auto list = mlir::dyn_cast<mlir::ArrayAttr>(attribute))
    llvm::for_each(list, append);
  else if (auto dense = mlir::dyn_cast<mlir::DenseIntElementsAttr>(attribute))
    llvm::for_each(dense.getValues<mlir::Attribute>(), append);
  else
    append(attribute);
  return values;
}

} // namespace

mlir::Type mlirType(mlir::MLIRContext *context, DType dtype) {
  mlir::Builder builder(context);
  switch (dtype) {
  case DType::Bool:
    return builder.getI1Type();
  case DType::F16:
    return builder.getF16Type();
  case DType::BF16:
    return builder.getBF16Type();
  case DType::F32:
    return builder.getF32Type();
  case DType::F64:
    return builder.getF64Type();
  default:
    return isSigned(dtype) ? builder.getIntegerType(8 * byteWidth(dtype))
                           : builder.getIntegerType(8 * byteWidth(dtype), /*isSigned=*/false);
  }
}

DType dtypeOf(mlir::Type element) {
  for (int index = static_cast<int>(DType::F64); index >= 0; --index)
    if (const auto dtype = static_cast<DType>(index);
        mlirType(element.getContext(), dtype) == element)
      return dtype;
  throw Error(message("the element type ", mlir::debugString(element), " is not supported"));
}

mlir::RankedTensorType mlirType(mlir::MLIRContext *context, const TensorType &type) {
  llvm::SmallVector<int64_t> dimensions;
  for (const Size &size : type.shape) {
    require(!size.isConstant() || size.offset() >= 0, "a dimension must not be negative, got ",
            type.shape);
    dimensions.push_back(size.isConstant() ? size.offset() : mlir::ShapedType::kDynamic);
  }
  const bool symbolic = mlir::ShapedType::isDynamicShape(dimensions);
  return mlir::RankedTensorType::get(dimensions, mlirType(context, type.dtype),
                                     symbolic ? toAttribute(context, type.shape) : nullptr);
}

TensorType typeOf(mlir::Type type) {
  auto tensor = mlir::dyn_cast<mlir::RankedTensorType>(type);
  if (!tensor)
    throw Error(message("expected a ranked tensor, got ", mlir::debugString(type)));
  require(tensor.getRank() <= maxRank, "the rank must be at most ", maxRank, ", got ",
          tensor.getRank());
  TensorType result{dtypeOf(tensor.getElementType()), toShape(tensor.getShape())};
  if (!tensor.hasStaticShape()) {
    auto encoding = mlir::dyn_cast_or_null<mlir::AffineMapAttr>(tensor.getEncoding());
    if (!encoding || encoding.getValue().getNumResults() != tensor.getRank())
      throw Error(message("shapes must be static, got ", mlir::debugString(type)));
    result.shape = fromAttribute(encoding);
  }
  double elements = 1;
  for (const Size &size : result.shape)
    if (size.isConstant()) {
      require(size.offset() >= 0, "a dimension must not be negative, got ", result.shape);
      elements *= static_cast<double>(std::max<int64_t>(size.offset(), 1));
    }
  require(elements <= maxElements, "a tensor may have at most 2^48 elements, got ", result.shape);
  return result;
}

Shape readSizes(mlir::Operation *op, llvm::StringRef name, const Shape &otherwise) {
  if (auto companion = op->getAttrOfType<mlir::AffineMapAttr>(companionOf(name)))
    return fromAttribute(companion);
  const mlir::Attribute attribute = op->getAttr(name);
  return attribute ? toShape(integersOf(attribute, name)) : otherwise;
}

Axes readIntegers(mlir::Operation *op, llvm::StringRef name, const Axes &otherwise) {
  Axes values;
  for (const Size &size : readSizes(op, name, toShape(otherwise))) {
    require(size.isConstant(), name.str(), " must not be symbolic, got ", size);
    values.push_back(size.offset());
  }
  return values;
}

template <typename Integer>
std::vector<Integer> Attributes::plain(llvm::StringRef name, const Shape &values) {
  auto fits = [](const Size &size) {
    return size.isConstant() && std::in_range<Integer>(size.offset());
  };
  if (!std::ranges::all_of(values, fits))
    symbolic(name, values);
  std::vector<Integer> result;
  for (const Size &size : values)
    result.push_back(fits(size) ? static_cast<Integer>(size.offset()) : -1);
  return result;
}

Attributes &Attributes::set(llvm::StringRef name, mlir::Attribute value) {
  list_.set(name, value);
  return *this;
}

Attributes &Attributes::flag(llvm::StringRef name, bool value) {
  return set(name, builder_.getBoolAttr(value));
}

Attributes &Attributes::integer(llvm::StringRef name, const Size &value, DType type) {
  return set(name, type == DType::I64
                       ? builder_.getI64IntegerAttr(plain<int64_t>(name, {value})[0])
                       : builder_.getI32IntegerAttr(plain<int32_t>(name, {value})[0]));
}

Attributes &Attributes::signedInteger(llvm::StringRef name, const Size &value, unsigned bits) {
  return set(name, builder_.getIntegerAttr(builder_.getIntegerType(bits, /*isSigned=*/true),
                                           plain<int32_t>(name, {value})[0]));
}

Attributes &Attributes::array64(llvm::StringRef name, const Shape &values) {
  return set(name, builder_.getDenseI64ArrayAttr(plain<int64_t>(name, values)));
}

Attributes &Attributes::array32(llvm::StringRef name, const Shape &values) {
  return set(name, builder_.getDenseI32ArrayAttr(plain<int32_t>(name, values)));
}

Attributes &Attributes::list32(llvm::StringRef name, const Shape &values) {
  return set(name, builder_.getI32ArrayAttr(plain<int32_t>(name, values)));
}

Attributes &Attributes::pairs(llvm::StringRef name, const Shape &values) {
  auto type = mlir::RankedTensorType::get({std::ssize(values) / 2, 2}, builder_.getI64Type());
  return set(name,
             mlir::DenseIntElementsAttr::get(type, llvm::ArrayRef(plain<int64_t>(name, values))));
}

Attributes &Attributes::symbolic(llvm::StringRef name, const Shape &values) {
  return set(companionOf(name), toAttribute(builder_.getContext(), values));
}

} // namespace tilewright
