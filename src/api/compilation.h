#pragma once

#include "dialect/context.h"
#include "runtime/plan.h"

#include <chrono>

namespace tilewright {

/// What compiling leaves: the program at each stage, and its plan.
struct Compilation {
  Context context;
  mlir::OwningOpRef<mlir::ModuleOp> stablehlo, ttnn;
  std::shared_ptr<const Plan> plan;
};

/// Adds its own lifetime to `Statistics::seconds`.
class CompileTimer {
public:
  CompileTimer() = default;
  ~CompileTimer();
  CompileTimer(const CompileTimer &) = delete;
  CompileTimer &operator=(const CompileTimer &) = delete;

private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace tilewright
