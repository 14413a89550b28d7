#include "arrays.h"

#include "tilewright/error.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>

namespace nb = nanobind;

namespace tilewright::python {
namespace {

/// In the order of `DType`. They are never released.
std::array<PyArray_Descr *, static_cast<size_t>(DType::F64) + 1> descriptors;

nb::object owned(PyObject *object) {
  if (!object)
    nb::raise_python_error();
  return nb::steal(object);
}

/// Nothing unless it is a dense NumPy array with one of `descriptors`.
std::optional<Tensor> viewOf(nb::handle object) {
  auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
  if (!PyArray_CheckExact(object.ptr()) || !PyArray_IS_C_CONTIGUOUS(array))
    return std::nullopt;
  auto *found = std::ranges::find(descriptors, PyArray_DESCR(array));
  if (found == descriptors.end())
    return std::nullopt;
  return Tensor{static_cast<DType>(found - descriptors.begin()),
                {PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array)},
                PyArray_DATA(array)};
}

} // namespace

void importNumpy() {
  if (PyArray_ImportNumPyAPI() < 0)
    nb::raise_python_error();
  nb::module_::import_("ml_dtypes"); // It teaches NumPy the name "bfloat16".
  for (size_t type = 0; type < descriptors.size(); ++type) {
    const nb::str name(message(static_cast<DType>(type)).c_str());
    if (!PyArray_DescrConverter(name.ptr(), &descriptors[type]))
      nb::raise_python_error();
  }
}

Arguments::Arguments(const nb::tuple &objects, const char *kind) {
  tensors.reserve(objects.size());
  for (const nb::handle object : objects) {
    std::optional<Tensor> tensor = viewOf(object);
    if (!tensor) {
      const nb::object dense = nb::module_::import_("tilewright.arrays").attr("as_dense");
      tensor = viewOf(copies.emplace_back(dense(object, kind, tensors.size())));
    }
    tensors.push_back(std::move(tensor).value()); // NOLINT(bugprone-unchecked-optional-access)
  }
}

nb::tuple arraysOf(std::vector<Tensor> tensors) {
  const nb::object arrays = owned(PyTuple_New(std::ssize(tensors)));
  for (Py_ssize_t position = 0; Tensor &tensor : tensors) {
    PyArray_Descr *descriptor = descriptors[static_cast<size_t>(tensor.dtype)];
    Py_INCREF(descriptor);
    nb::object array = owned(
        PyArray_NewFromDescr(&PyArray_Type, descriptor, static_cast<int>(tensor.shape.size()),
                             tensor.shape.data(), nullptr, tensor.data, NPY_ARRAY_CARRAY, nullptr));
    nb::capsule owner(new std::shared_ptr<void>(std::move(tensor.owner)), [](void *held) noexcept {
      delete static_cast<std::shared_ptr<void> *>(held);
    });
    PyArray_SetBaseObject(reinterpret_cast<PyArrayObject *>(array.ptr()), owner.release().ptr());
    PyTuple_SET_ITEM(arrays.ptr(), position++, array.release().ptr());
  }
  return nb::borrow<nb::tuple>(arrays);
}

} // namespace tilewright::python
