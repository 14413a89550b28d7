#pragma once

#include <memory>
#include <string>
#include <vector>

namespace tilewright {

/// What this machine can do on `threadCount()` threads.
struct Limits {
  double float32, bfloat16; ///< Peak FLOP/s.
  double bandwidth;         ///< Bytes/s read from memory.
};
/// Takes about half a second, and 512 MB.
Limits measureLimits();

/// One kernel of a program, as a mean over its runs.
struct KernelProfile {
  std::string name;
  std::string shape;                ///< Its loops. For a product: batch, rows, columns and depth.
  std::vector<std::string> sources; ///< The ops that it computes.
  int64_t runs = 0;
  double seconds = 0;
  double flops = 0, bytes = 0;
  /// The larger of its arithmetic over the peak and its bytes over the bandwidth, over `seconds`.
  /// It passes 1 where the bytes come from a cache.
  double shareOfLimit = 0;
};

struct Profile {
  /// One worker's time in one task.
  struct Span {
    size_t kernel;
    int worker;
    double start, seconds;
  };

  std::vector<KernelProfile> kernels; ///< In the order in which they first ran.
  std::vector<Span> spans;            ///< Of the latest runs.
  Limits limits{};

  /// The kernels as text, slowest first. Those with the same name and shape share a row.
  std::string table() const;
  /// The spans as Chrome's trace events, which Perfetto opens.
  std::string trace() const;
};

class Recorder;

/// Times the kernels of every run that this thread makes, from now until `finish`.
class Profiler {
public:
  Profiler();

  /// Measures the machine's limits too.
  Profile finish();

private:
  std::shared_ptr<Recorder> recorder_;
};

} // namespace tilewright
