#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace tilewright {

/// Replaces the file at `path` with `parts`. If that fails, it throws `Error` and the old file
/// stays.
void writeFile(const std::filesystem::path &path, std::initializer_list<std::string_view> parts);

} // namespace tilewright
