#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace tilewright {

/// Joins its arguments as a stream prints them.
template <typename... Parts> std::string message(const Parts &...parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

/// The base of everything that Tilewright throws.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// An index held in a tensor was out of range during a run.
class IndexError : public Error {
public:
  using Error::Error;
};

/// Throws an `Error` made of `parts` unless `condition` holds.
template <typename... Parts> void require(bool condition, const Parts &...parts) {
  if (!condition)
    throw Error(message(parts...));
}

} // namespace tilewright
