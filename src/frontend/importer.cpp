#include "frontend/importer.h"

#include "frontend/call.h"

namespace tilewright::aten {
namespace {

const Lowerings &lowerings() {
  static const Lowerings table = [] {
    Lowerings all;
    for (auto add : {addElementwise, addFloats, addSpecialFunctions, addCreation, addMovement,
                     addIndexing, addScatters, addOrdering, addReductions, addContractions,
                     addConvolutions, addAttention, addPooling, addNormalization})
      add(all);
    return all;
  }();
  return table;
}

/// `loc("aten.mm.default"("encoder.layer.0"("model.py":12:0)))`
mlir::Location locationOf(const Node &node, mlir::Builder &builder) {
  mlir::Location location = builder.getUnknownLoc();
  if (!node.file.empty())
    location = mlir::FileLineColLoc::get(builder.getStringAttr(node.file), node.line, 0);
  if (!node.module.empty())
    location = mlir::NameLoc::get(builder.getStringAttr(node.module), location);
  return mlir::NameLoc::get(builder.getStringAttr(node.op), location);
}

/// Null for a result that nothing reads.
std::vector<mlir::Value> lowerNode(const Node &node, const Call &call) {
  const auto found = lowerings().byName.find(node.op);
  require(found != lowerings().byName.end(), "it has no lowering");
  const Arrays lowered = found->second(call);
  std::vector<mlir::Value> values(node.results.size());
  for (size_t index = 0; index < values.size(); ++index) {
    if (!call.wants(index))
      continue;
    require(index < lowered.size(), "its result ", index, " has no lowering");
    const TensorType &type = call.result(index);
    const Array result = type.rank() == 0 ? reshape(lowered[index], {}) : lowered[index];
    require(result.shape() == type.shape, "its lowering has shape ", result.shape(),
            " where PyTorch has ", type.shape);
    values[index] = convert(result, type.dtype).value();
  }
  return values;
}

} // namespace

std::vector<std::string> loweredOps() {
  const auto names = lowerings().byName.keys();
  return {names.begin(), names.end()};
}

Import importGraph(const Graph &graph, mlir::MLIRContext *context) {
  mlir::OpBuilder ops(context);
  const mlir::Location nowhere = ops.getUnknownLoc();
  Import imported{.module = mlir::ModuleOp::create(nowhere)};
  ops.setInsertionPointToEnd(imported.module->getBody());
  auto main = mlir::func::FuncOp::create(ops, nowhere, "main", ops.getFunctionType({}, {}));
  mlir::Block *body = main.addEntryBlock();
  ops.setInsertionPointToEnd(body);
  stablehlo::Builder builder(ops, nowhere);
  auto addArgument = [&](const TensorType &type) {
    return body->addArgument(mlirType(context, type), nowhere);
  };

  std::vector<mlir::Value> values;
  llvm::SmallVector<mlir::DictionaryAttr> marks;
  for (const Input &input : graph.inputs) {
    const mlir::Value stored =
        addArgument({input.type.dtype, transposedShape(input.type.shape, input.order)});
    values.push_back(transpose(builder.wrap(stored), inversePermutation(input.order)).value());
    marks.push_back(input.frozen ? ops.getDictionaryAttr({{frozenAttribute, ops.getUnitAttr()}})
                                 : ops.getDictionaryAttr({}));
  }

  Decompositions decompositions;
  for (auto [position, node] : llvm::enumerate(graph.nodes)) {
    builder.location = locationOf(node, ops);
    try {
      llvm::append_range(values, lowerNode(node, Call(node, values, builder, decompositions)));
    } catch (const Error &error) {
      imported.refusals.emplace_back(position, error.what());
      for (const auto &type : node.results)
        values.push_back(type ? addArgument(*type) : mlir::Value());
    }
  }
  if (!imported.refusals.empty())
    return imported;

  builder.location = nowhere;
  llvm::SmallVector<mlir::Value> results;
  for (const Output &output : graph.outputs)
    results.push_back(transpose(builder.wrap(values.at(output.value.id)), output.order).value());
  mlir::func::ReturnOp::create(ops, nowhere, results);
  main.setType(ops.getFunctionType(body->getArgumentTypes(), mlir::ValueRange(results).getTypes()));
  main.setAllArgAttrs(marks);
  return imported;
}

} // namespace tilewright::aten
