#include "host/plan/plan.h"

#include "host/codegen/kernel_cache.h"
#include "host/plan/describe.h"
#include "host/plan/fuse.h"
#include "host/plan/schedule.h"
#include "host/plan/trim.h"
#include "host/plan/work.h"

#include <llvm/ADT/STLExtras.h>

namespace tilewright::host {
namespace {

/// Turns work into steps, and asks for their code.
struct StepWriter {
  Program &program;
  const Machine &machine;
  KernelBatch &kernels;

  void bind(const Nest &nest, const std::string &name, KernelCall &call, Step &step) const {
    call.buffers = buffersOf(nest);
    llvm::append_range(step.buffers, call.buffers);
    kernels.request(nest, name, call.function);
  }

  void write(Nest &nest, Step &step) const {
    schedule(program.pool, nest, machine.lanes);
    step.strips = stripsOf(program.plan, nest, machine.lanes);
    step.description = describe(program.plan, nest);
    auto &loop = step.work.emplace<LoopStep>();
    loop.stripLoops = static_cast<int>(step.strips.variables.size());
    step.updates = nest.indirect.has_value();
    loop.isCopy = nest.value->kind == Node::Kind::Access &&
                  nest.value->type == nest.destination->type &&
                  nest.value->payload != nest.destination->payload &&
                  offsetOf(nest.value) == offsetOf(nest.destination);
    loop.iterations = iterationsOf(nest.loops);
    loop.work = countOf(nest, [](Expr) { return true; });
    for (const Size &variable : llvm::ArrayRef(nest.loops).take_front(nest.ranged)) {
      const bool inVectors = variable == nest.vector || variable == nest.transposed;
      loop.ranges.push_back({extentOf(variable), inVectors ? machine.lanes * nest.interleaved : 1});
    }
    bind(nest, step.description.name, loop.kernel, step);
  }

  void write(Product &product, Step &step) const {
    step.strips = stripsOf(program.plan, product);
    step.description = describe(program.plan, product);
    auto &contraction = step.work.emplace<ContractionStep>(product.step);
    step.buffers = {contraction.left, contraction.right};
    splitLoops(program.pool, product.locateRows);

    interleave(product.epilogue, machine.lanes,
               int64_t{contraction.tileVectors} * contraction.lanes);
    bind(product.locateRows, "locate_rows", contraction.locateRows, step);
    bind(product.epilogue, "epilogue_" + step.description.name, contraction.epilogue, step);
    if (product.fused)
      bind(*product.fused, "tile_" + step.description.name, contraction.fused, step);
    if (product.staging)
      bind(*product.staging, "stage_panel", contraction.staging.kernel, step);

    // Only the last panel may be narrower.
    const Size lastVectors =
        (ceilDivide(contraction.columns, contraction.lanes) - 1) % contraction.tileVectors + 1;
    const Size &rows = contraction.rows;
    for (Tile tile = product.tile; tile.vectors > 0; --tile.vectors) {
      if (tile.vectors != product.tile.vectors && lastVectors.isConstant() &&
          lastVectors != tile.vectors)
        continue;
      for (tile.rows = 1; tile.rows <= product.tile.rows && !(tile.rows - 1 - rows).isNonNegative();
           ++tile.rows)
        kernels.request(tile, contraction.tiles[tile.vectors - 1][tile.rows - 1]);
    }
  }

  static void write(const SortStep &sort, Step &step) {
    step = {.work = sort,
            .buffers = {sort.buffer},
            .updates = true,
            .description = {.name = "sort",
                            .shape = {sort.rows, sort.length},
                            .bytes = sort.rows * sort.length * 2 * sizeof(int64_t)}};
  }

  static void write(const CheckStep &check, Step &step) {
    step = {.work = check, .buffers = {check.buffer}, .description = {.name = "check"}};
  }
};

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
  trimStages(program);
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
    std::visit([&](auto &what) { StepWriter{program, machine, kernels}.write(what, step); },
               item.what);
    if (const auto *nest = std::get_if<Nest>(&item.what); nest && item.constant)
      step.recipe = signatureOf(*nest);
  }
  plan.code = kernels.finish();
  plan.symbols = program.pool.symbols();
  keepPrepared(plan);
  return std::move(plan);
}

} // namespace tilewright::host
