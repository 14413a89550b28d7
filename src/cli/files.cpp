#include "cli/files.h"

#include "tilewright/error.h"

#include <cstring>
#include <fstream>
#include <unistd.h>

namespace tilewright {

void writeFile(const std::filesystem::path &path, std::initializer_list<std::string_view> parts) {
  namespace fs = std::filesystem;
  // A device or a pipe can't be replaced, and has nothing to lose.
  const bool inPlace = fs::exists(path) && !fs::is_regular_file(path);
  const fs::path target = inPlace ? path : fs::weakly_canonical(path);
  const fs::path draft =
      inPlace ? path : fs::path(message(target.string(), '.', getpid(), ".part"));
  std::ofstream file(draft, std::ios::binary);
  for (const std::string_view part : parts)
    file << part;
  file.close();
  if (!file) {
    const std::string reason = std::strerror(errno);
    if (!inPlace)
      fs::remove(draft);
    throw Error(message(path.string(), ": ", reason));
  }
  if (!inPlace)
    fs::rename(draft, target);
}

} // namespace tilewright
