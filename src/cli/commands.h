#pragma once

#include "tilewright/executable.h"

namespace tilewright {

/// The command line, parsed.
struct Request {
  std::filesystem::path program;
  Options options;
  std::string emit = "ttnn";
  std::vector<std::filesystem::path> inputs;
  bool random = false;
  std::filesystem::path output;
  double seconds = 1;
  bool profile = false;
  std::filesystem::path trace;
};

void compileCommand(const Request &request);
void runCommand(const Request &request);
void benchCommand(const Request &request);

} // namespace tilewright
