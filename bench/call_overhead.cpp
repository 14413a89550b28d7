// Prints the seconds that one call takes from C++, for the StableHLO program in its argument.

#include "tilewright/executable.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <iostream>

int main(int, char **argv) { // NOLINT(bugprone-exception-escape)
  using namespace tilewright;
  const Executable executable = compile(argv[1]);
  std::vector<Tensor> inputs;
  for (const TensorType &type : executable.inputTypes()) {
    inputs.push_back(Tensor::allocate(type.dtype, {type.shape.front().offset()}));
    std::memset(inputs.back().data, 0, inputs.back().bytes());
  }
  constexpr int calls = 1000;
  std::vector<double> times(301);
  for (double &time : times) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call)
      executable.run(inputs);
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  }
  std::ranges::sort(times);
  std::cout << times[times.size() / 2] << '\n';
}
