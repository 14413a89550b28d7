#include "dialect/source.h"

#include "dialect/type_rule.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

namespace tilewright {

std::string SourceOp::shortName() const {
  llvm::StringRef text = name;
  text = text.consume_front("aten.") ? text.split('.').first.ltrim('_')
                                     : text.substr(text.find_last_of("./") + 1);
  text.consume_front("native_");
  for (const llvm::StringRef suffix : {"_legit_no_training", "_for_cpu", "_with_indices"})
    text.consume_back(suffix);
  std::string word = text.take_front(40).str();
  std::ranges::replace_if(word, [](char c) { return !llvm::isAlnum(c); }, '_');
  return word;
}

SourceOp sourceOf(mlir::Operation *op) {
  SourceOp source{.name = op->getName().getStringRef().str(),
                  .place = llvm::StringRef(placeOf(op->getLoc())).rtrim(": ").str()};
  if (auto name = mlir::dyn_cast<mlir::NameLoc>(op->getLoc())) {
    source.name = name.getName().str();
    if (auto module = mlir::dyn_cast<mlir::NameLoc>(name.getChildLoc()))
      source.module = module.getName().str();
  }
  return source;
}

std::ostream &operator<<(std::ostream &stream, const SourceOp &source) {
  const std::string text = source.name + (source.module.empty() ? "" : " in ") + source.module +
                           (source.place.empty() ? "" : " at ") + source.place;
  return stream << (llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text));
}

} // namespace tilewright
