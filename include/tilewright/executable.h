#pragma once

#include "tilewright/tensor.h"

#include <filesystem>
#include <string>

namespace tilewright {

struct Options {
  /// `host`, `n150` or `p150`.
  std::string target = "host";
};

struct Compilation;
class Runner;

/// A compiled program. Copies share it, and any number of threads may run it at once.
class Executable {
public:
  explicit Executable(std::shared_ptr<const Compilation> compilation);

  /// What a call takes: every argument of the program but the frozen ones.
  const std::vector<TensorType> &inputTypes() const;
  const std::vector<TensorType> &outputTypes() const;

  /// Checks `inputs` against `inputTypes()`, reads the size symbols off their shapes, and runs.
  std::vector<Tensor> run(std::span<const Tensor> inputs) const;
  /// Runs on memory that the caller vouches for: dense, row-major, and of the declared types when
  /// the size symbols are `sizes`.
  void runInto(std::span<const int64_t> sizes, std::span<void *const> inputs,
               std::span<void *const> outputs) const;

  /// The same code with a snapshot of `weights`, one for each frozen argument. A program that has
  /// frozen arguments runs only after this.
  Executable freeze(std::span<const Tensor> weights) const;

  /// The program's text at a stage: `stablehlo` or `ttnn`.
  std::string ir(std::string_view stage) const;
  /// How often each op occurs in the TTNN program, by name. Host ops keep their StableHLO names.
  std::vector<std::pair<std::string, int>> opCounts() const;

private:
  std::shared_ptr<const Compilation> compilation_;
  std::shared_ptr<Runner> runner_;
};

/// Compiles StableHLO text. `name` stands for it in error messages.
Executable compile(std::string_view text, const Options &options = {},
                   std::string_view name = "<text>");
Executable compileFile(const std::filesystem::path &path, const Options &options = {});

/// The number of threads that a run uses, the caller included. The default is every core that the
/// process may use.
int threadCount();
void setThreadCount(int count);

/// While it lives, this thread's runs use `count` threads of the application's own pool, whose idle
/// threads would otherwise spin on the cores that the run needs.
class BorrowedThreads {
public:
  /// Calls `work(data)` on up to `count` threads, the caller among them, and waits for them all.
  /// This is OpenMP's `GOMP_parallel`. If it is null, or in a forked child, only the count applies.
  using Launcher = void (*)(void (*work)(void *), void *data, unsigned count, unsigned flags);

  BorrowedThreads(int count, Launcher launcher);
  ~BorrowedThreads();
  BorrowedThreads(const BorrowedThreads &) = delete;
  BorrowedThreads &operator=(const BorrowedThreads &) = delete;

  const int count;
  const Launcher launcher;

private:
  const BorrowedThreads *outer_;
};

/// Totals for the process.
struct Statistics {
  int64_t programs = 0; ///< Times that the passes ran.
  int64_t kernels = 0;  ///< Kernels taken to machine code.
  double seconds = 0;   ///< Spent compiling and freezing.
};
Statistics statistics();

} // namespace tilewright
