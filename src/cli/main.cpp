#include "cli/commands.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace {

constexpr int badInput = 1;
constexpr int badUsage = 2;

int run(int argc, char **argv) {
  using namespace tilewright;
  Request request;
  CLI::App app("Compiles StableHLO to TT-NN operations, and runs them on this CPU.", "tilewright");
  app.require_subcommand(1);
  app.set_version_flag("--version", TILEWRIGHT_VERSION);

  auto addCommand = [&](const char *name, const char *description,
                        void (*command)(const Request &)) {
    CLI::App *parser = app.add_subcommand(name, description);
    parser->add_option("program", request.program, "A StableHLO program, as text")
        ->required()
        ->type_name("FILE");
    parser->add_option("--target", request.options.target, "What to compile for")
        ->check(CLI::IsMember({"host", "n150", "p150"}))
        ->capture_default_str();
    parser->callback([&request, command] { command(request); });
    return parser;
  };
  auto addRunOptions = [&](CLI::App *parser) {
    parser->add_option_function<int>("--threads", setThreadCount, "How many threads to run on")
        ->check(CLI::PositiveNumber);
    return parser->add_option("--input", request.inputs, "A .npy file for each argument, in order")
        ->type_name("FILE");
  };

  CLI::App *compile = addCommand("compile", "Print or save a program at one stage", compileCommand);
  compile->add_option("--emit", request.emit, "The stage")
      ->check(CLI::IsMember({"stablehlo", "ttnn"}))
      ->capture_default_str();
  compile->add_option("-o,--output", request.output, "Where to save it")->type_name("FILE");

  CLI::App *runOnce = addCommand("run", "Run a program once", runCommand);
  runOnce->add_flag("--random", request.random, "Use random inputs")
      ->excludes(addRunOptions(runOnce));
  runOnce->add_option("-o,--output", request.output, "Save output_0.npy and so on here")
      ->type_name("DIR");

  CLI::App *bench =
      addCommand("bench", "Time a program, on random inputs unless given some", benchCommand);
  addRunOptions(bench);
  bench->add_option("--seconds", request.seconds, "How long to keep running")
      ->capture_default_str();
  bench->add_flag("--profile", request.profile, "Show each kernel's time and source ops");
  bench->add_option("--trace", request.trace, "Save a trace of the kernels that Perfetto opens")
      ->type_name("FILE");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? 0 : badUsage;
  }
  if (!std::cout.flush())
    throw std::runtime_error("could not write to standard output");
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception &error) {
    std::cerr << "error: " << error.what() << '\n';
    return badInput;
  }
}
