#include "runtime/memory.h"
#include "runtime/thread_pool.h"
#include "tilewright/executable.h"
#include "tilewright/profile.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

// These loops owe nothing to the code generator, so that they can judge it.

namespace tilewright {
namespace {

constexpr int64_t peakSteps = 2'000'000;
/// Far more than any last-level cache.
constexpr int64_t memoryBytes = 512 << 20;

/// The best rate of `work(thread)`, which returns the amount that it did, on all threads at once.
template <typename Work> double bestRate(const Work &work) {
  const Team team;
  std::vector<int64_t> amounts(team.size());
  double best = 0;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    team.forEach(team.size(), [&](int64_t thread, int) { amounts[thread] = work(thread); });
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::max(best, static_cast<double>(amounts.front() * team.size()) / time.count());
  }
  return best;
}

/// The body of a function that runs independent chains of `sum = step` on vectors, and returns its
/// operations. It is a macro because the instruction set is an attribute of the function.
#define TILEWRIGHT_PEAK(bytes, chains, operationsPerLane, step)                                    \
  using Vector = float __attribute__((vector_size(bytes)));                                        \
  std::array<Vector, (chains) + 1> seeds{};                                                        \
  asm volatile("" : "+m"(seeds));                                                                  \
  auto sums = seeds;                                                                               \
  const Vector x = seeds.back();                                                                   \
  for (int64_t count = 0; count < peakSteps; ++count) {                                            \
    _Pragma("unroll") for (Vector &sum : std::span(sums).first<chains>()) sum = step;              \
  }                                                                                                \
  seeds = sums;                                                                                    \
  asm volatile("" : "+m"(seeds));                                                                  \
  return peakSteps * (chains) * ((bytes) / 4) * (operationsPerLane)

int64_t peak128(int64_t) { TILEWRIGHT_PEAK(16, 14, 2, sum * x + x); }

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] int64_t peak256(int64_t) { TILEWRIGHT_PEAK(32, 12, 2, sum * x + x); }
[[gnu::target("avx512f")]] int64_t peak512(int64_t) { TILEWRIGHT_PEAK(64, 24, 2, sum * x + x); }
[[gnu::target("avx512bf16")]] int64_t peakPairs(int64_t) {
  TILEWRIGHT_PEAK(
      64, 24, 4,
      _mm512_dpbf16_ps(sum, reinterpret_cast<__m512bh>(x), reinterpret_cast<__m512bh>(x)));
}
#endif

/// Each thread reads its part of `memory` as `streams` interleaved runs.
double bandwidth(const std::byte *memory, int64_t streams, int64_t prefetchDistance) {
  const int64_t length = memoryBytes / threadCount() / streams / 4096 * 4096 - 5 * cacheLine;
  return bestRate([&](int64_t thread) {
    uint64_t total = 0;
    for (int64_t offset = 0; offset < length; offset += cacheLine)
      for (int64_t stream = thread * streams; stream < (thread + 1) * streams; ++stream) {
        const std::byte *line = memory + stream * length + offset;
        __builtin_prefetch(line + prefetchDistance, 0, 2);
        total += static_cast<uint64_t>(*line);
      }
    asm volatile("" : : "r"(total));
    return length * streams;
  });
}

} // namespace

Limits measureLimits() {
  Limits limits{};
#ifdef __x86_64__
  limits.float32 = bestRate(__builtin_cpu_supports("avx512f") ? peak512
                            : __builtin_cpu_supports("fma")   ? peak256
                                                              : peak128);
  if (__builtin_cpu_supports("avx512bf16"))
    limits.bfloat16 = bestRate(peakPairs);
#else
  limits.float32 = bestRate(peak128);
#endif
  limits.bfloat16 = std::max(limits.bfloat16, limits.float32);

  const auto memory = allocateMemory(memoryBytes);
  std::memset(memory.get(), 1, memoryBytes);
  for (const int64_t streams : {1, 4, 8})
    for (const int64_t distance : {0, 4096})
      limits.bandwidth = std::max(limits.bandwidth, bandwidth(memory.get(), streams, distance));
  return limits;
}

} // namespace tilewright
