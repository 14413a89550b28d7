#include "host/plan/plan.h"

#include "host/codegen/kernel_cache.h"
#include "host/plan/fuse.h"
#include "host/plan/schedule.h"
#include "host/plan/work.h"

#include <llvm/ADT/STLExtras.h>

namespace tilewright::host {
namespace {

void bindKernel(KernelBatch &kernels, const Nest &nest, KernelCall &call, Step &step) {
  call.buffers = buffersOf(nest);
  llvm::append_range(step.buffers, call.buffers);
  kernels.request(nest, call.function);
}

void addStep(Pool &pool, KernelBatch &kernels, const Machine &machine, Nest &nest, Step &step) {
  schedule(pool, nest, machine.lanes);
  auto &loop = step.work.emplace<LoopStep>();
  loop.iterations = iterationsOf(nest.loops);
  loop.work = workOf(nest);
  for (const Size &variable : llvm::ArrayRef(nest.loops).take_front(nest.ranged)) {
    const bool inVectors = variable == nest.vector || variable == nest.transposed;
    loop.ranges.push_back({extentOf(variable), inVectors ? machine.lanes : 1});
  }
  bindKernel(kernels, nest, loop.kernel, step);
}

void addStep(Pool &pool, KernelBatch &kernels, const Machine &, Product &product, Step &step) {
  auto &contraction = step.work.emplace<ContractionStep>(product.step);
  step.buffers = {contraction.left, contraction.right};
  splitLoops(pool, product.locateRows);
  bindKernel(kernels, product.locateRows, contraction.locateRows, step);
  bindKernel(kernels, product.epilogue, contraction.epilogue, step);

  // Only the last panel may be narrower.
  const Size lastVectors =
      (ceilDivide(contraction.columns, contraction.lanes) - 1) % contraction.tileVectors + 1;
  for (Tile tile = product.tile; tile.vectors > 0; --tile.vectors) {
    if (tile.vectors != product.tile.vectors && lastVectors.isConstant() &&
        lastVectors != tile.vectors)
      continue;
    for (tile.rows = 1; tile.rows <= product.tile.rows; ++tile.rows)
      kernels.request(tile, contraction.tiles[tile.vectors - 1][tile.rows - 1]);
  }
}

void addStep(Pool &, KernelBatch &, const Machine &, const CheckStep &check, Step &step) {
  step = {check, {check.buffer}};
}

/// What the preparation writes and a run reads must outlive the preparation's arena.
void keepPrepared(Plan &plan) {
  std::vector<bool> prepared(plan.buffers.size());
  for (const Step &step : plan.preparation)
    for (const int32_t buffer : step.buffers)
      prepared[buffer] = true;
  for (const Step &step : plan.steps)
    for (const int32_t buffer : step.buffers)
      if (prepared[buffer] && plan.buffers[buffer].kind == Buffer::Kind::Temporary)
        plan.buffers[buffer].kind = Buffer::Kind::Prepared;
}

} // namespace

Plan makePlan(Program &program, const Machine &machine) {
  fuseStages(program);
  std::vector<Work> work = Planner(program, machine).run();
  fuseEpilogues(program.pool, work);

  // The batch keeps the address of each function pointer, so the steps must not move.
  Plan &plan = program.plan;
  plan.preparation.reserve(llvm::count_if(work, [](const Work &item) { return item.constant; }));
  plan.steps.reserve(work.size());
  KernelBatch kernels(machine);
  for (Work &item : work) {
    Step &step = (item.constant ? plan.preparation : plan.steps).emplace_back();
    std::visit([&](auto &what) { addStep(program.pool, kernels, machine, what, step); }, item.what);
  }
  plan.code = kernels.finish();
  plan.symbols = program.pool.symbols();
  keepPrepared(plan);
  return std::move(plan);
}

} // namespace tilewright::host
