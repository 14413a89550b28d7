#include "api/compilation.h"
#include "frontend/importer.h"
#include "host/codegen/kernel_cache.h"
#include "host/lower/lower.h"
#include "host/plan/plan.h"
#include "passes/passes.h"

#include <llvm/Support/MemoryBuffer.h>
#include <mlir/IR/Verifier.h>

#include <atomic>

namespace tilewright {
namespace {

std::atomic<int64_t> programs;
std::atomic<double> seconds;

/// Takes a compilation from its StableHLO to the end.
Executable finish(std::shared_ptr<Compilation> compilation, const Options &options) {
  ++programs;
  compilation->ttnn = compilation->stablehlo->clone();
  runPipeline(*compilation->ttnn, options);
  compilation->context.check(mlir::verify(*compilation->ttnn));

  compilation->plan = compilation->makePlan({});
  return Executable(std::move(compilation));
}

} // namespace

std::shared_ptr<const Plan> Compilation::makePlan(std::span<const DType> exactTypes) const {
  const std::scoped_lock lock(mutex);
  const mlir::OwningOpRef<mlir::ModuleOp> forHost = ttnn.get().clone();
  prepareForHost(*forHost);
  const host::Machine machine = host::Machine::host();
  host::Program program{.dotTakesPairs = machine.bf16Dot};
  host::lowerToStages(*forHost, program);
  for (host::Stage &stage : program.stages)
    if (stage.place && stage.place->kind == Buffer::Kind::Weight && !exactTypes.empty())
      stage.exactType = exactTypes[stage.place->index];
  return std::make_shared<const Plan>(host::makePlan(program, machine));
}

CompileTimer::~CompileTimer() {
  seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

Statistics statistics() { return {programs, host::generatedKernels(), seconds}; }

Executable compile(std::string_view text, const Options &options, std::string_view name) {
  const CompileTimer timer;
  auto compilation = std::make_shared<Compilation>();
  compilation->stablehlo = compilation->context.parse(text, name);
  return finish(std::move(compilation), options);
}

Executable compileFile(const std::filesystem::path &path, const Options &options) {
  const auto file = llvm::MemoryBuffer::getFile(path.string());
  if (!file)
    throw Error(message(path.string(), ": ", file.getError().message()));
  return compile((*file)->getBuffer(), options, path.string());
}

std::vector<std::pair<int, std::string>> aten::refusals(const Graph &graph) {
  const CompileTimer timer;
  Context context;
  return importGraph(graph, context.get()).refusals;
}

Executable aten::compile(const Graph &graph, const Options &options) {
  const CompileTimer timer;
  auto compilation = std::make_shared<Compilation>();
  Import imported = importGraph(graph, compilation->context.get());
  if (!imported.refusals.empty()) {
    const auto &[position, reason] = imported.refusals.front();
    const Node &node = graph.nodes[position];
    throw Error(message(node.file, ':', node.line, ": ", node.op, ": ", reason));
  }
  compilation->stablehlo = std::move(imported.module);
  return finish(std::move(compilation), options);
}

} // namespace tilewright
