#include "dialect/context.h"

#include "dialect/stablehlo/ops.h"
#include "dialect/ttnn/ops.h"

#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Parser/Parser.h>

namespace tilewright {
namespace {

/// MLIR's parser recurses on brackets, so deeper text could overflow the stack.
constexpr int maxNesting = 200;

void requireShallow(std::string_view text, std::string_view name) {
  int depth = 0, line = 1;
  for (size_t at = 0; at < text.size(); ++at) {
    const char character = text[at];
    if (character == '\n') {
      ++line;
    } else if (character == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at)
        at += text[at] == '\\' ? 1 : 0;
    } else if (character == '/' && text.substr(at, 2) == "//") {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (llvm::StringRef("([{<").contains(character)) {
      require(++depth <= maxNesting, name, ':', line, ": brackets may nest at most ", maxNesting,
              " deep");
    } else if (llvm::StringRef(")]}>").contains(character) && depth > 0 &&
               text.substr(at - 1, 2) != "->") {
      --depth;
    }
  }
}

} // namespace

void registerDialects(mlir::DialectRegistry &registry) {
  registry.insert<mlir::func::FuncDialect, stablehlo::StableHloDialect, chlo::ChloDialect,
                  ttnn::TtnnDialect, ttcore::TtcoreDialect>();
}

Context::Context() : context_(mlir::MLIRContext::Threading::DISABLED) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  context_.appendDialectRegistry(registry);
  context_.loadAllAvailableDialects();
  context_.printOpOnDiagnostic(false);
  context_.getDiagEngine().registerHandler([this](mlir::Diagnostic &diagnostic) {
    if (error_.empty() && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
      error_ = placeOf(diagnostic.getLocation()) + diagnostic.str();
  });
}

void Context::check(mlir::LogicalResult result) {
  const std::string error = std::exchange(error_, {});
  require(succeeded(result), error);
}

mlir::OwningOpRef<mlir::ModuleOp> Context::parse(std::string_view text, std::string_view name) {
  require(!text.starts_with("ML\xefR"), name,
          ": this is MLIR bytecode; save the program as text instead");
  if (constexpr std::string_view byteOrderMark = "\xef\xbb\xbf"; text.starts_with(byteOrderMark))
    text.remove_prefix(byteOrderMark.size());
  requireShallow(text, name);
  // The lexer needs a terminating zero, which a view doesn't promise.
  auto module = mlir::parseSourceString<mlir::ModuleOp>(std::string(text), &context_, name);
  check(mlir::success(static_cast<bool>(module)));
  return module;
}

} // namespace tilewright
