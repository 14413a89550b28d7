#include "cli/npy.h"

#include "cli/files.h"
#include "tilewright/error.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <regex>

namespace tilewright {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr size_t headerAlignment = 64;
constexpr uint32_t maxHeaderBytes = 4096;

std::string codeOf(DType dtype) {
  const char kind = dtype == DType::BF16 ? 'V'
                    : isFloat(dtype)     ? 'f'
                    : isSigned(dtype)    ? 'i'
                    : isUnsigned(dtype)  ? 'u'
                                         : 'b';
  return message(kind, byteWidth(dtype));
}

DType dtypeOf(const std::string &code) {
  for (int index = 0; index <= static_cast<int>(DType::F64); ++index)
    if (codeOf(static_cast<DType>(index)) == code)
      return static_cast<DType>(index);
  throw Error(message("the element type '", code, "' is not supported"));
}

std::string field(const std::string &header, const std::string &name, const std::string &pattern) {
  std::smatch match;
  require(std::regex_search(header, match, std::regex("['\"]" + name + R"(['"]\s*:\s*)" + pattern)),
          "the header has no plain '", name, "'");
  return match[1];
}

/// Reorders elements that were saved with the first index changing fastest.
Tensor fromColumnMajor(const Tensor &saved) {
  Tensor tensor = Tensor::allocate(saved.dtype, saved.shape);
  const int64_t width = byteWidth(saved.dtype), count = saved.bytes() / width;
  for (int64_t source = 0; source < count; ++source) {
    int64_t rest = source, target = 0;
    for (const int64_t size : saved.shape) {
      target = target * size + rest % size;
      rest /= size;
    }
    std::memcpy(static_cast<char *>(tensor.data) + target * width,
                static_cast<char *>(saved.data) + source * width, width);
  }
  return tensor;
}

Tensor read(std::istream &file) {
  std::string prefix(magic.size() + 2, 0);
  file.read(prefix.data(), std::ssize(prefix));
  require(prefix.starts_with(magic), "this is not a .npy file");
  uint32_t length = 0;
  file.read(reinterpret_cast<char *>(&length), prefix[magic.size()] == 1 ? 2 : 4);
  require(length <= maxHeaderBytes, "the header may have at most ", maxHeaderBytes, " bytes, got ",
          length);
  std::string header(length, 0);
  require(file.read(header.data(), length).good(), "the file ends within its header");

  const std::string description = field(header, "descr", R"(['"]([<>|=]\w+)['"])");
  std::istringstream sizes(std::regex_replace(
      field(header, "shape", R"(\(((\s*\d{1,18}\b\s*,?)*)\s*\))"), std::regex(","), " "));
  Tensor tensor =
      Tensor::allocate(dtypeOf(description.substr(1)), {std::istream_iterator<int64_t>(sizes), {}});
  auto *data = static_cast<char *>(tensor.data);
  const int64_t bytes = tensor.bytes(), width = byteWidth(tensor.dtype);
  file.read(data, bytes);
  require(file.gcount() == bytes, tensor.type(), " takes ", bytes,
          " bytes, but the file ends after ", file.gcount());
  if (description.front() == '>')
    for (char *element = data; element != data + bytes; element += width)
      std::reverse(element, element + width);
  return field(header, "fortran_order", "(True|False)") == "True" ? fromColumnMajor(tensor)
                                                                  : tensor;
}

} // namespace

Tensor readNpy(const std::filesystem::path &path) {
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), path.string(), ": ", std::strerror(errno));
  try {
    return read(file);
  } catch (const Error &error) {
    throw Error(message(path.string(), ": ", error.what()));
  }
}

void writeNpy(const std::filesystem::path &path, const Tensor &tensor) {
  std::string header =
      message("{'descr': '<", codeOf(tensor.dtype), "', 'fortran_order': False, 'shape': (");
  for (const int64_t size : tensor.shape)
    header += message(size, ", ");
  header += ")}";
  const size_t before = magic.size() + 4;
  header.append(headerAlignment - 1 - (before + header.size()) % headerAlignment, ' ')
      .push_back('\n');
  const std::string prefix = message(magic, '\1', '\0', static_cast<char>(header.size() & 0xff),
                                     static_cast<char>(header.size() >> 8));
  writeFile(path, {prefix,
                   header,
                   {static_cast<const char *>(tensor.data), static_cast<size_t>(tensor.bytes())}});
}

} // namespace tilewright
