#include "tilewright/executable.h"

#include "api/compilation.h"
#include "api/fingerprints.h"
#include "dialect/module.h"
#include "runtime/exact_types.h"
#include "runtime/runner.h"

#include <map>

namespace tilewright {
namespace {

/// Checks `tensors` against `types`, and gives the size symbols that their shapes imply.
std::vector<int64_t> bindArguments(const char *kind, std::span<const Tensor> tensors,
                                   const std::vector<TensorType> &types, int symbols) {
  require(tensors.size() == types.size(), "the program takes ", types.size(), ' ', kind,
          types.size() == 1 ? "" : "s", ", got ", tensors.size());
  std::vector<int64_t> sizes(symbols, -1);
  for (auto [tensor, type] : llvm::zip(tensors, types))
    for (auto [given, size] : llvm::zip(tensor.shape, type.shape))
      if (const Size::Atom *atom = size.atom();
          atom && atom->kind == Size::Atom::Kind::Symbol && sizes[atom->id] < 0)
        sizes[atom->id] = given;
  for (auto [position, tensor, type] : llvm::enumerate(tensors, types)) {
    bool matches = tensor.dtype == type.dtype && tensor.shape.size() == type.shape.size();
    for (auto [given, size] : llvm::zip(tensor.shape, type.shape))
      matches = matches && given == size.evaluate(sizes);
    if (!matches)
      throw Error(message(kind, ' ', position, " must be ", type, ", got ", tensor.type()));
  }
  if (const auto unbound = llvm::find(sizes, -1); unbound != sizes.end())
    throw Error(
        message("the size s", unbound - sizes.begin(), " must be a dimension of an ", kind));
  return sizes;
}

Runner &runnerOf(const std::shared_ptr<Runner> &runner) {
  require(runner != nullptr, "the program has frozen arguments, and has not been given them");
  return *runner;
}

std::shared_ptr<Runner> makeRunner(const std::shared_ptr<const Plan> &plan,
                                   std::span<void *const> weights) {
  return std::make_shared<Runner>(plan, weights, fingerprintsOf(*plan, weights));
}

llvm::SmallVector<void *> addressesOf(std::span<const Tensor> tensors) {
  return llvm::map_to_vector(tensors, [](const Tensor &tensor) { return tensor.data; });
}

} // namespace

Executable::Executable(std::shared_ptr<const Compilation> compilation)
    : compilation_(std::move(compilation)) {
  if (compilation_->plan->weights.empty())
    runner_ = makeRunner(compilation_->plan, {});
}

const std::vector<TensorType> &Executable::inputTypes() const { return compilation_->plan->inputs; }

const std::vector<TensorType> &Executable::outputTypes() const {
  return compilation_->plan->outputs;
}

std::vector<Tensor> Executable::run(std::span<const Tensor> inputs) const {
  const Plan &plan = *compilation_->plan;
  const std::vector<int64_t> sizes = bindArguments("argument", inputs, plan.inputs, plan.symbols);
  checkRequirements(plan, sizes);
  std::vector<Tensor> outputs;
  outputs.reserve(plan.outputs.size());
  for (size_t position = 0; position < plan.outputs.size(); ++position)
    outputs.push_back(runnerOf(runner_).allocateOutput(position, sizes));
  runInto(sizes, addressesOf(inputs), addressesOf(outputs));
  return outputs;
}

void Executable::runInto(std::span<const int64_t> sizes, std::span<void *const> inputs,
                         std::span<void *const> outputs) const {
  runnerOf(runner_).run(sizes, inputs, outputs);
}

Executable Executable::freeze(std::span<const Tensor> weights) const {
  const CompileTimer timer;
  bindArguments("weight", weights, compilation_->plan->weights, 0);
  Executable frozen = *this;
  const std::vector<DType> types = exactTypesOf(weights);
  const bool narrows = !std::ranges::equal(types, weights, {}, {}, &Tensor::dtype);
  frozen.runner_ = makeRunner(narrows ? compilation_->makePlan(types) : compilation_->plan,
                              addressesOf(weights));
  return frozen;
}

std::string Executable::ir(std::string_view stage) const {
  require(stage == "stablehlo" || stage == "ttnn", "the stage must be stablehlo or ttnn, got '",
          stage, "'");
  std::string text;
  llvm::raw_string_ostream stream(text);
  (stage == "ttnn" ? compilation_->ttnn : compilation_->stablehlo)
      .get()
      .print(stream, mlir::OpPrintingFlags().assumeVerified());
  return text;
}

std::vector<std::pair<std::string, int>> Executable::opCounts() const {
  std::map<std::string, int> counts;
  for (mlir::Operation &op : entryFunction(*compilation_->ttnn).front().without_terminator())
    ++counts[op.getName().getStringRef().str()];
  return {counts.begin(), counts.end()};
}

} // namespace tilewright
