#include "frontend/call.h"

#include "dialect/stablehlo/fused.h"

#include <llvm/ADT/StringExtras.h>

namespace tilewright::aten {
namespace {

template <typename T> const T &as(const Argument &argument, const char *kind) {
  const T *value = std::get_if<T>(&argument.value);
  require(!std::holds_alternative<Number>(argument.value),
          "it takes a number that is known only in a run");
  require(value != nullptr, "an argument must be ", kind);
  return *value;
}

int64_t constantOf(const Size &size) {
  require(size.isConstant(), "an argument must not be symbolic, got ", size);
  return size.offset();
}

/// A scalar has one dimension for this purpose.
int64_t wrapAxis(int64_t axis, const Array &x) {
  const int64_t wrapped = axis < 0 ? axis + std::max<int64_t>(x.rank(), 1) : axis;
  requireAxes("a dimension", {wrapped}, x.rank());
  return wrapped;
}

int categoryOf(DType dtype) { return isFloat(dtype) ? 2 : dtype == DType::Bool ? 0 : 1; }

DType promote(DType a, DType b) {
  if (a == b || categoryOf(a) != categoryOf(b))
    return categoryOf(a) > categoryOf(b) ? a : b;
  if (byteWidth(a) != byteWidth(b))
    return byteWidth(a) > byteWidth(b) ? a : b;
  return isFloat(a) ? DType::F32 : DType::I16; // f16 with bf16, or i8 with u8.
}

} // namespace

const Argument &Call::at(int position) const {
  require(position < std::ssize(node_.arguments), "argument ", position, " is missing");
  return node_.arguments[position];
}

bool Call::has(int position) const {
  return position < std::ssize(node_.arguments) &&
         !std::holds_alternative<std::monostate>(at(position).value);
}

bool Call::isTensor(int position) const {
  return std::holds_alternative<Value>(at(position).value);
}

bool Call::isConstant(int position) const {
  const auto &value = at(position).value;
  const auto *integer = std::get_if<Size>(&value);
  return integer ? integer->isConstant()
                 : std::holds_alternative<double>(value) || std::holds_alternative<bool>(value);
}

Array Call::line(int position) const {
  const Array x = tensor(position);
  return x.rank() == 0 ? reshape(x, {1}) : x;
}

Array Call::tensor(int position) const {
  return builder.wrap(values_.at(as<Value>(at(position), "a tensor").id));
}

std::vector<std::optional<Array>> Call::tensors(int position) const {
  std::vector<std::optional<Array>> list;
  for (const Argument &element : as<Argument::List>(at(position), "a list")) {
    list.emplace_back();
    if (!std::holds_alternative<std::monostate>(element.value))
      list.back() = builder.wrap(values_.at(as<Value>(element, "a tensor").id));
  }
  return list;
}

Array Call::operand(int position, DType dtype) const {
  if (isTensor(position))
    return convert(tensor(position), dtype);
  if (const auto *number = std::get_if<Number>(&at(position).value))
    return convert(builder.wrap(values_.at(number->value.id)), dtype);
  if (const auto *integer = std::get_if<Size>(&at(position).value))
    return builder.integer(dtype, *integer);
  return builder.scalar(dtype, real(position));
}

Array Call::operand(int position) const {
  const DType dtype = result().dtype;
  return isTensor(position) ? widen(operand(position, dtype)) : operand(position, widened(dtype));
}

DType Call::numberType(int position) const {
  const auto &value = at(position).value;
  if (const auto *number = std::get_if<Number>(&value)) {
    const DType dtype = typeOf(values_.at(number->value.id)).dtype;
    return isFloat(dtype) ? DType::F32 : dtype;
  }
  return std::holds_alternative<double>(value) ? DType::F32
         : std::holds_alternative<bool>(value) ? DType::Bool
                                               : DType::I64;
}

DType Call::promoted(std::initializer_list<int> positions) const {
  // Tensors with dimensions, then those without, then numbers. A later group counts only if it is
  // of a higher category.
  std::array<std::optional<DType>, 3> groups;
  for (const int position : positions) {
    const int group = !isTensor(position) ? 2 : tensor(position).rank() == 0 ? 1 : 0;
    const DType dtype = isTensor(position) ? tensor(position).dtype() : numberType(position);
    groups[group] = promote(groups[group].value_or(dtype), dtype);
  }
  DType result = DType::Bool;
  for (const auto &group : groups)
    if (group && categoryOf(*group) > categoryOf(result))
      result = *group;
  return result;
}

bool Call::flag(int position) const { return has(position) && as<bool>(at(position), "a boolean"); }

double Call::real(int position) const {
  const Argument &argument = at(position);
  if (const auto *integer = std::get_if<Size>(&argument.value))
    return static_cast<double>(constantOf(*integer));
  if (const auto *boolean = std::get_if<bool>(&argument.value))
    return *boolean ? 1 : 0;
  return as<double>(argument, "a number");
}

bool Call::equals(int position, double value) const {
  return isConstant(position) && real(position) == value;
}

std::string Call::text(int position) const { return as<std::string>(at(position), "a string"); }

Size Call::size(int position) const { return as<Size>(at(position), "an integer"); }

Shape Call::sizes(int position) const {
  const auto *list = std::get_if<Argument::List>(&at(position).value);
  if (!list)
    return {size(position)};
  Shape shape;
  for (const Argument &element : *list)
    shape.push_back(as<Size>(element, "an integer"));
  return shape;
}

int64_t Call::integer(int position) const { return constantOf(size(position)); }

Axes Call::integers(int position) const {
  Axes values;
  std::ranges::transform(sizes(position), std::back_inserter(values), constantOf);
  return values;
}

Axes Call::perDimension(int position, int64_t count) const {
  Axes values = integers(position);
  if (values.size() == 1)
    values.resize(count, values.front());
  requireLength("a list", values.size(), count);
  return values;
}

int64_t Call::axis(int position, const Array &x) const { return wrapAxis(integer(position), x); }

Axes Call::axes(int position, const Array &x) const {
  Axes list = has(position) && x.rank() > 0 ? integers(position) : Axes();
  for (int64_t &axis : list)
    axis = wrapAxis(axis, x);
  llvm::sort(list);
  return list.empty() ? axisRange(x.rank()) : list;
}

const TensorType &Call::result(size_t index) const {
  const auto &type = node_.results.at(index);
  if (!type)
    throw Error(message("the type of result ", index, " is missing"));
  return *type;
}

Array Call::fused(llvm::StringRef name, const Arrays &operands,
                  const Attributes &attributes) const {
  mlir::OpBuilder &ops = builder.ops;
  const mlir::DictionaryAttr dictionary = ops.getDictionaryAttr(attributes.list());
  const auto inputs = llvm::map_to_vector(operands, [](const Array &x) { return x.value(); });
  const mlir::TypeRange types = mlir::ValueRange(inputs).getTypes();

  mlir::func::FuncOp &function = decompositions_[ops.getArrayAttr(
      {ops.getStringAttr(name), ops.getTypeArrayAttr(types), dictionary})];
  if (!function) {
    const std::string symbol = message(name.str(), '.', decompositions_.size());
    mlir::OwningOpRef created =
        mlir::func::FuncOp::create(builder.location, symbol, ops.getFunctionType(types, {}));
    created->setPrivate();
    mlir::OpBuilder bodyOps = mlir::OpBuilder::atBlockEnd(created->addEntryBlock());
    stablehlo::Builder body(bodyOps, builder.location);
    const mlir::Value result = stablehlo::findFusedOp(name)
                                   ->formula(body.wrap(created->getArguments()), dictionary)
                                   .value();
    mlir::func::ReturnOp::create(bodyOps, builder.location, result);
    created->setType(ops.getFunctionType(types, result.getType()));
    function = created.release();
    ops.getBlock()->getParentOp()->getParentOfType<mlir::ModuleOp>().push_back(function);
  }
  return builder.wrap(stablehlo::CompositeOp::create(ops, builder.location,
                                                     function.getResultTypes(), inputs, name,
                                                     dictionary, function.getName(), nullptr)
                          .getResult(0));
}

mlir::Attribute Call::floatAttribute(double value, DType dtype) const {
  return builder.ops.getFloatAttr(mlirType(builder.ops.getContext(), widened(dtype)), value);
}

void Lowerings::addMany(llvm::StringRef names, const Lowering &lowering) {
  for (const llvm::StringRef name : llvm::split(names, ' '))
    byName[((name.starts_with("prims.") ? "" : "aten.") + name +
            (name.contains('.') ? "" : ".default"))
               .str()] = lowering;
}

void Lowerings::add(llvm::StringRef names, const std::function<Array(const Call &)> &lowering) {
  addMany(names, [lowering](const Call &call) { return Arrays{lowering(call)}; });
}

} // namespace tilewright::aten
