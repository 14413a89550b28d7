#include "cli/commands.h"

#include "cli/files.h"
#include "cli/npy.h"
#include "cli/random.h"
#include "tilewright/error.h"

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

template <typename Work> double secondsOf(const Work &work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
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
  constexpr size_t fewestRuns = 5, mostRuns = 1'000'000;
  const Executable executable = compileFile(request.program, request.options);
  const std::vector<Tensor> inputs = inputsFor(request, executable, request.inputs.empty());
  executable.run(inputs);

  std::vector<double> times;
  for (double total = 0;
       times.size() < fewestRuns || (total < request.seconds && times.size() < mostRuns);)
    total += times.emplace_back(secondsOf([&] { executable.run(inputs); }));
  std::ranges::sort(times);
  std::cout.precision(4);
  std::cout << "compile " << statistics().seconds * 1e3 << " ms\nrun     "
            << times[times.size() / 2] * 1e3 << " ms median, " << times.front() * 1e3
            << " ms best (" << times.size() << " runs, " << threadCount() << " threads)\n";
}

} // namespace tilewright
