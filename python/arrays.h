#pragma once

#include "tilewright/tensor.h"

#include <nanobind/nanobind.h>

// NumPy's C API is used directly: going through DLPack or a buffer takes longer than a small
// program does, and neither knows bf16.

namespace tilewright::python {

void importNumpy();

/// Python objects as tensors, which are valid for as long as this and the objects are.
struct Arguments {
  /// `kind` names one in an error.
  Arguments(const nanobind::tuple &objects, const char *kind);

  std::vector<Tensor> tensors;
  std::vector<nanobind::object> copies;
};

/// NumPy arrays that own the tensors' memory.
nanobind::tuple arraysOf(std::vector<Tensor> tensors);

} // namespace tilewright::python
