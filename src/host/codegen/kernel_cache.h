#pragma once

#include "host/codegen/machine.h"
#include "host/ir/kernel.h"
#include "runtime/contraction_step.h"

#include <map>
#include <variant>

namespace tilewright::host {

/// The kernels of one program. Code is shared by content across the process, so a repeated layer
/// is compiled once, and it is unloaded when the last program that uses it goes.
class KernelBatch {
public:
  explicit KernelBatch(const Machine &machine) : machine_(machine) {}

  /// `function` is set by `finish`. Until then, it and `nest` must stay where they are.
  void request(const Nest &nest, const std::string &name, LoopFunction &function);
  void request(const Tile &tile, TileFunction &function);

  /// Compiles what is new, on all threads. The result keeps the code loaded.
  std::vector<std::shared_ptr<void>> finish();

private:
  struct Request {
    std::string name;
    std::variant<const Nest *, Tile> source;
    std::vector<std::variant<LoopFunction *, TileFunction *>> functions;
  };

  const Machine &machine_;
  std::map<std::string, Request> requests_; ///< By signature.
};

/// How many kernels this process has taken to machine code.
int64_t generatedKernels();

} // namespace tilewright::host
