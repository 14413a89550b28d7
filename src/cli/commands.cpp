#include "cli/commands.h"

#include "cli/files.h"
#include "cli/npy.h"
#include "cli/random.h"
#include "tilewright/error.h"
#include "tilewright/profile.h"

#include <algorithm>
#include <chrono>
#include <iostream>

namespace tilewright {
namespace {

std::vector<Tensor> inputsFor(const Request &request, const Executable &executable, bool random) {
  if (random)
    return randomTensors(executable.inputTypes());
  std::vector<Tensor> inputs;
  std::ranges::transform(request.inputs, std::back_inserter(inputs), readNpy);
  return inputs;
}

/// Sorted.
std::vector<double> timeRuns(const Executable &executable, std::span<const Tensor> inputs,
                             double seconds) {
  constexpr size_t fewestRuns = 5, mostRuns = 1'000'000;
  std::vector<double> times;
  for (double total = 0;
       times.size() < fewestRuns || (total < seconds && times.size() < mostRuns);) {
    const auto start = std::chrono::steady_clock::now();
    executable.run(inputs);
    total += times.emplace_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times;
}

} // namespace

void compileCommand(const Request &request) {
  const std::string text = compileFile(request.program, request.options).ir(request.emit);
  if (request.output.empty() || request.output == "-")
    std::cout << text;
  else
    writeFile(request.output, {text});
}

void runCommand(const Request &request) {
  const Executable executable = compileFile(request.program, request.options);
  const std::vector<Tensor> outputs =
      executable.run(inputsFor(request, executable, request.random));
  if (!request.output.empty())
    std::filesystem::create_directories(request.output);
  for (size_t position = 0; position < outputs.size(); ++position) {
    std::string saved;
    if (!request.output.empty()) {
      const std::filesystem::path path = request.output / message("output_", position, ".npy");
      writeNpy(path, outputs[position]);
      saved = " -> " + path.string();
    }
    std::cout << "output " << position << ": " << outputs[position].type() << saved << '\n';
  }
}

void benchCommand(const Request &request) {
  const Executable executable = compileFile(request.program, request.options);
  const std::vector<Tensor> inputs = inputsFor(request, executable, request.inputs.empty());
  executable.run(inputs);
  const std::vector<double> times = timeRuns(executable, inputs, request.seconds);
  std::cout.precision(4);
  std::cout << "compile " << statistics().seconds * 1e3 << " ms\nrun     "
            << times[times.size() / 2] * 1e3 << " ms median, " << times.front() * 1e3
            << " ms best (" << times.size() << " runs, " << threadCount() << " threads)\n";
  if (!request.profile && request.trace.empty())
    return;

  Profiler profiler;
  timeRuns(executable, inputs, request.seconds);
  const Profile profile = profiler.finish();
  if (request.profile)
    std::cout << '\n' << profile.table();
  if (!request.trace.empty())
    writeFile(request.trace, {profile.trace()});
}

} // namespace tilewright
