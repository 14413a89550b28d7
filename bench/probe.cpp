// Prints this machine's limits as JSON: peak arithmetic in FLOP/s, and read bandwidth in bytes/s.

#include "runtime/memory.h"
#include "runtime/thread_pool.h"
#include "tilewright/executable.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <iostream>

#ifdef __AVX512BF16__
#include <immintrin.h>
#endif

namespace {

#if defined(__AVX512F__)
constexpr int64_t vectorBytes = 64;
#elif defined(__AVX__)
constexpr int64_t vectorBytes = 32;
#else
constexpr int64_t vectorBytes = 16;
#endif
using Vector = float __attribute__((vector_size(vectorBytes)));
constexpr int64_t lanes = vectorBytes / sizeof(float);

/// Far more than any last-level cache.
constexpr int64_t memoryBytes = 512 << 20;

/// Makes the compiler compute `value` and forget what it is.
void opaque(Vector &value) { asm volatile("" : "+m"(value)); }

/// `amount` over the shortest time that `work(thread)` takes on all threads.
template <typename Work> double bestRate(double amount, const Work &work) {
  tilewright::Team team;
  double best = 0;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const auto start = std::chrono::steady_clock::now();
    team.forEach(team.size(), [&](int64_t thread, int) { work(thread); });
    best = std::max(
        best,
        amount / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return best;
}

template <typename Step> double peak(int64_t operationsPerLane, const Step &step) {
  constexpr int64_t steps = 4'000'000, chains = vectorBytes == 64 ? 24 : 12;
  const int64_t operations = tilewright::threadCount() * steps * chains * lanes * operationsPerLane;
  return bestRate(static_cast<double>(operations), [&](int64_t) {
    std::array<Vector, chains + 1> seeds{};
    std::ranges::for_each(seeds, opaque);
    auto sums = seeds;
    for (int64_t count = 0; count < steps; ++count)
#pragma unroll
      for (int64_t chain = 0; chain < chains; ++chain)
        sums[chain] = step(sums[chain], sums.back());
    seeds = sums;
    std::ranges::for_each(seeds, opaque);
  });
}

/// Each thread reads its part of `memory` as `streams` interleaved runs.
double bandwidth(const std::byte *memory, int64_t streams, int64_t prefetchDistance) {
  const int64_t threads = tilewright::threadCount();
  const int64_t length = memoryBytes / threads / streams / 4096 * 4096 - 5 * tilewright::cacheLine;
  return bestRate(static_cast<double>(length * streams * threads), [&](int64_t thread) {
    uint64_t total = 0;
    for (int64_t offset = 0; offset < length; offset += tilewright::cacheLine)
      for (int64_t stream = thread * streams; stream < (thread + 1) * streams; ++stream) {
        const std::byte *line = memory + stream * length + offset;
        __builtin_prefetch(line + prefetchDistance, 0, 2);
        total += static_cast<uint64_t>(*line);
      }
    asm volatile("" : : "r"(total));
  });
}

} // namespace

int main() { // NOLINT(bugprone-exception-escape)
  const double f32 = peak(2, [](Vector sum, Vector x) { return sum * x + x; });
  double bf16 = f32;
#ifdef __AVX512BF16__
  bf16 = std::max(f32, peak(4, [](Vector sum, Vector x) {
                    return _mm512_dpbf16_ps(sum, reinterpret_cast<__m512bh>(x),
                                            reinterpret_cast<__m512bh>(x));
                  }));
#endif
  const auto memory = tilewright::allocateMemory(memoryBytes);
  std::memset(memory.get(), 1, memoryBytes);
  double bytes = 0;
  for (const int64_t streams : {1, 2, 4, 8})
    for (const int64_t distance : {0, 4096})
      bytes = std::max(bytes, bandwidth(memory.get(), streams, distance));
  std::cout << R"({"float32": )" << f32 << R"(, "bfloat16": )" << bf16 << R"(, "bandwidth": )"
            << bytes << "}\n";
}
