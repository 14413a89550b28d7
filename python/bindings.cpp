#include "arrays.h"
#include "tilewright/aten.h"
#include "tilewright/error.h"
#include "tilewright/profile.h"

#include <nanobind/nanobind.h>

#include <nanobind/operators.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>

namespace nb = nanobind;
using namespace nb::literals;
using namespace tilewright;

namespace {

using ReleaseGil = nb::call_guard<nb::gil_scoped_release>;

DType dtypeOf(std::string_view name) {
  const auto dtype = dtypeNamed(name);
  if (!dtype)
    throw Error(message("the element type ", name, " is not supported"));
  return *dtype;
}

std::vector<void *> pointersOf(const std::vector<uintptr_t> &addresses) {
  std::vector<void *> pointers;
  pointers.reserve(addresses.size());
  for (const uintptr_t address : addresses)
    pointers.push_back(reinterpret_cast<void *>(address)); // NOLINT(performance-no-int-to-ptr)
  return pointers;
}

aten::Argument argumentOf(nb::handle object) {
  if (object.is_none())
    return {};
  if (nb::isinstance<nb::bool_>(object))
    return {nb::cast<bool>(object)};
  if (nb::isinstance<nb::float_>(object))
    return {nb::cast<double>(object)};
  if (nb::isinstance<nb::str>(object))
    return {nb::cast<std::string>(object)};
  if (nb::isinstance<aten::Value>(object))
    return {nb::cast<aten::Value>(object)};
  if (nb::isinstance<aten::Number>(object))
    return {nb::cast<aten::Number>(object)};
  if (!nb::isinstance<nb::list>(object))
    return {nb::cast<Size>(object)};
  aten::Argument::List list;
  for (const nb::handle element : object)
    list.push_back(argumentOf(element));
  return {std::move(list)};
}

void bindTypes(nb::module_ &module) {
  nb::class_<Size>(module, "Size")
      .def(nb::init_implicit<int64_t>())
      .def_static("symbol", &Size::symbol)
      .def("__add__", [](const Size &a, const Size &b) { return a + b; })
      .def("__mul__", [](const Size &a, const Size &b) { return a * b; })
      .def("__floordiv__", [](const Size &a, const Size &b) { return a / b; })
      .def("__mod__", [](const Size &a, const Size &b) { return a % b; })
      .def("evaluate", [](const Size &size,
                          const std::vector<int64_t> &symbols) { return size.evaluate(symbols); })
      .def("__repr__", [](const Size &size) { return message(size); });

  nb::class_<TensorType>(module, "TensorType")
      .def("__init__", [](TensorType *self, std::string_view dtype,
                          Shape shape) { new (self) TensorType{dtypeOf(dtype), std::move(shape)}; })
      .def_prop_ro("dtype", [](const TensorType &type) { return nameOf(type.dtype); })
      .def_ro("shape", &TensorType::shape)
      .def("__repr__", [](const TensorType &type) { return message(type); });
}

void bindExecutable(nb::module_ &module) {
  nb::class_<Executable>(module, "Executable")
      .def_prop_ro("input_types", &Executable::inputTypes)
      .def_prop_ro("output_types", &Executable::outputTypes)
      .def("ir", &Executable::ir)
      .def("op_counts", &Executable::opCounts)
      .def("freeze",
           [](const Executable &self, const nb::tuple &weights) {
             const python::Arguments arguments(weights, "weight");
             const nb::gil_scoped_release unlocked;
             return self.freeze(arguments.tensors);
           })
      .def("run",
           [](const Executable &self, const nb::tuple &inputs) {
             const python::Arguments arguments(inputs, "argument");
             return python::arraysOf([&] {
               const nb::gil_scoped_release unlocked;
               return self.run(arguments.tensors);
             }());
           })
      .def(
          "run_into",
          [](const Executable &self, const std::vector<int64_t> &sizes,
             const std::vector<uintptr_t> &inputs, const std::vector<uintptr_t> &outputs,
             int threads, uintptr_t launcher) {
            const BorrowedThreads borrowed(threads,
                                           std::bit_cast<BorrowedThreads::Launcher>(launcher));
            self.runInto(sizes, pointersOf(inputs), pointersOf(outputs));
          },
          ReleaseGil());

  module.def(
      "compile_text",
      [](std::string_view text, const std::string &target) { return compile(text, {target}); },
      ReleaseGil());
  module.def(
      "compile_file",
      [](const std::filesystem::path &path, const std::string &target) {
        return compileFile(path, {target});
      },
      ReleaseGil());
  module.def("thread_count", &threadCount);
  module.def("set_thread_count", &setThreadCount);

  nb::class_<Statistics>(module, "Statistics")
      .def_ro("programs", &Statistics::programs)
      .def_ro("kernels", &Statistics::kernels)
      .def_ro("seconds", &Statistics::seconds);
  module.def("statistics", &statistics);
}

void bindProfile(nb::module_ &module) {
  nb::class_<Limits>(module, "Limits")
      .def_ro("float32", &Limits::float32)
      .def_ro("bfloat16", &Limits::bfloat16)
      .def_ro("bandwidth", &Limits::bandwidth);
  module.def("measure_limits", &measureLimits, ReleaseGil());
  nb::class_<KernelProfile>(module, "KernelProfile")
      .def_ro("name", &KernelProfile::name)
      .def_ro("shape", &KernelProfile::shape)
      .def_ro("sources", &KernelProfile::sources)
      .def_ro("runs", &KernelProfile::runs)
      .def_ro("seconds", &KernelProfile::seconds)
      .def_ro("flops", &KernelProfile::flops)
      .def_ro("bytes", &KernelProfile::bytes)
      .def_ro("share_of_limit", &KernelProfile::shareOfLimit);
  nb::class_<Profile>(module, "Profile")
      .def_ro("kernels", &Profile::kernels)
      .def_ro("limits", &Profile::limits)
      .def("table", &Profile::table)
      .def("trace", &Profile::trace);
  nb::class_<Profiler>(module, "Profiler")
      .def(nb::init<>())
      .def("finish", &Profiler::finish, ReleaseGil());
}

void bindAten(nb::module_ &module) {
  using namespace aten;
  nb::class_<Value>(module, "Value").def(nb::init<int>());
  nb::class_<Number>(module, "Number").def(nb::init<Value>());
  nb::class_<Graph>(module, "Graph")
      .def(nb::init<>())
      .def("add_input",
           [](Graph &graph, TensorType type, std::vector<int64_t> order, bool frozen) {
             graph.inputs.push_back({std::move(type), std::move(order), frozen});
           })
      .def("add_node",
           [](Graph &graph, std::string op, const nb::list &arguments,
              std::vector<std::optional<TensorType>> results, std::string path, std::string file,
              int line) {
             graph.nodes.push_back({std::move(op),
                                    std::get<Argument::List>(argumentOf(arguments).value),
                                    std::move(results), std::move(path), std::move(file), line});
           })
      .def("add_output",
           [](Graph &graph, Value value, std::vector<int64_t> order) {
             graph.outputs.push_back({value, std::move(order)});
           })
      .def("refusals", &refusals, ReleaseGil())
      .def(
          "compile",
          [](const Graph &graph, const std::string &target) {
            return aten::compile(graph, {target});
          },
          ReleaseGil());
  module.def("lowered_ops", &loweredOps);
}

} // namespace

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false); // PyTorch keeps compiled graphs alive past the interpreter's exit.
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<IndexError> indexError(module, "OutOfRangeError",
                                             nb::make_tuple(error, nb::handle(PyExc_IndexError)));
  python::importNumpy();
  bindTypes(module);
  bindExecutable(module);
  bindProfile(module);
  bindAten(module);
}
