#include "host/codegen/perf_map.h"

#include "tilewright/error.h"

#include <cstdlib>
#include <fcntl.h>
#include <unistd.h>

namespace tilewright::host {

void nameInPerf(uint64_t address, uint64_t bytes, const std::string &name) {
  // `perf record` sets the first for the command that it starts.
  if (!std::getenv("PERF_BUILDID_DIR") && !std::getenv("TILEWRIGHT_PERF_MAP"))
    return;
  // `perf` fixes the path. Python may be appending to the same file.
  const int file = open(message("/tmp/perf-", getpid(), ".map").c_str(),
                        O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file < 0)
    return;
  const std::string line = message(std::hex, address, ' ', bytes, " tilewright::", name, '\n');
  [[maybe_unused]] const ssize_t written = write(file, line.data(), line.size());
  close(file);
}

} // namespace tilewright::host
