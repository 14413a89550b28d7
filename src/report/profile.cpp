#include "tilewright/profile.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <map>
#include <set>

namespace tilewright {

std::string Profile::table() const {
  if (kernels.empty())
    return "No Tilewright program ran.\n";
  struct Row {
    const KernelProfile *first = nullptr;
    int count = 0;
    double seconds = 0, limit = 0;
  };
  // A program that ran less often than another counts for less.
  const auto runs = static_cast<double>(std::ranges::max(kernels, {}, &KernelProfile::runs).runs);
  std::map<std::pair<std::string, std::string>, Row> groups;
  double total = 0;
  for (const KernelProfile &kernel : kernels) {
    Row &row = groups.try_emplace({kernel.name, kernel.shape}, Row{&kernel}).first->second;
    const double seconds = kernel.seconds * static_cast<double>(kernel.runs) / runs;
    ++row.count;
    row.seconds += seconds;
    row.limit += seconds * kernel.shareOfLimit;
    total += seconds;
  }
  auto rows = llvm::to_vector(llvm::make_second_range(groups));
  std::ranges::stable_sort(rows, std::greater(), &Row::seconds);

  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << llvm::formatv(
      "{0:f3} ms in {1} kernels. Limits: {2:f0} GFLOP/s in f32, {3:f0} in bf16, "
      "{4:f0} GB/s.\n\n",
      total * 1e3, kernels.size(), limits.float32 / 1e9, limits.bfloat16 / 1e9,
      limits.bandwidth / 1e9);
  stream << "        us  of time  of limit  count  kernel, and the source ops of its first\n";
  for (const Row &row : rows) {
    stream << llvm::formatv("{0,10:f1} {1,8:p1} {2,9:p0} {3,6}  {4} {5}\n", row.seconds * 1e6,
                            row.seconds / total, row.limit / row.seconds, row.count,
                            row.first->name, row.first->shape);
    for (const std::string &source : row.first->sources)
      stream.indent(40) << source << '\n';
  }
  return text;
}

std::string Profile::trace() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream);
  json.array([&] {
    std::set<int> workers;
    for (const Span &span : spans) {
      if (workers.insert(span.worker).second)
        json.value(llvm::json::Object{
            {"ph", "M"},
            {"name", "thread_name"},
            {"pid", 1},
            {"tid", span.worker + 1},
            {"args", llvm::json::Object{{"name", "worker " + std::to_string(span.worker)}}}});
      const KernelProfile &kernel = kernels[span.kernel];
      json.value(llvm::json::Object{
          {"ph", "X"},
          {"name", kernel.name},
          {"pid", 1},
          {"tid", span.worker + 1},
          {"ts", span.start * 1e6},
          {"dur", span.seconds * 1e6},
          {"args", llvm::json::Object{{"shape", kernel.shape},
                                      {"share of limit", kernel.shareOfLimit},
                                      {"sources", llvm::join(kernel.sources, "\n")}}}});
    }
  });
  return text;
}

} // namespace tilewright
