#pragma once

#include "dialect/context.h"
#include "runtime/plan.h"

#include <chrono>
#include <mutex>

namespace tilewright {

/// What compiling leaves: the program at each stage, and its plan.
struct Compilation {
  Context context;
  mlir::OwningOpRef<mlir::ModuleOp> stablehlo, ttnn;
  std::shared_ptr<const Plan> plan;
  mutable std::mutex mutex; ///< For changes to `context`, once executables share it.

  /// `exactTypes` is empty, or has a type for each weight that holds all its values.
  std::shared_ptr<const Plan> makePlan(std::span<const DType> exactTypes) const;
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
