#include "dialect/stablehlo/syntax.h"

#include <llvm/ADT/StringExtras.h>

namespace tilewright::stablehlo {
namespace {

using mlir::failure;
using mlir::ParseResult;
using mlir::success;
using Delimiter = mlir::AsmParser::Delimiter;

/// Appends `[1, 2]` to `values`.
ParseResult parseIntegers(mlir::AsmParser &parser, llvm::SmallVectorImpl<int64_t> &values) {
  return parser.parseCommaSeparatedList(Delimiter::Square,
                                        [&] { return parser.parseInteger(values.emplace_back()); });
}

ParseResult parseTypesOf(mlir::OpAsmParser &parser, size_t operands,
                         llvm::SmallVectorImpl<mlir::Type> &inputs, mlir::Type &result) {
  const llvm::SMLoc place = parser.getCurrentLocation();
  if (parser.parseType(result))
    return failure();
  if (auto function = mlir::dyn_cast<mlir::FunctionType>(result)) {
    if (function.getNumResults() != 1)
      return parser.emitError(place, "expected one result, got ") << function.getNumResults();
    llvm::append_range(inputs, function.getInputs());
    result = function.getResult(0);
    return success();
  }
  if (succeeded(parser.parseOptionalComma())) {
    inputs.push_back(result);
    if (parser.parseType(result))
      return failure();
  }
  inputs.resize(operands, result);
  return success();
}

/// Reads `[b, 0, 1, f]` as the positions of `first`, `second`, 0, 1 and so on.
ParseResult parseLabels(mlir::AsmParser &parser, llvm::StringRef first, llvm::StringRef second,
                        Axes &positions) {
  const llvm::SMLoc place = parser.getCurrentLocation();
  Axes roles;
  auto parseLabel = [&]() -> ParseResult {
    int32_t spatial = 0;
    if (succeeded(parser.parseOptionalKeyword(first)))
      roles.push_back(0);
    else if (succeeded(parser.parseOptionalKeyword(second)))
      roles.push_back(1);
    else if (parser.parseInteger(spatial))
      return failure();
    else
      roles.push_back(spatial < 0 ? -1 : int64_t{spatial} + 2);
    return success();
  };
  if (parser.parseCommaSeparatedList(Delimiter::Square, parseLabel))
    return failure();
  if (roles.size() < 2 || !otherAxes(std::ssize(roles), roles).empty())
    return parser.emitError(place, "expected ")
           << first << ", " << second << " and each spatial dimension once";
  positions = inversePermutation(roles);
  return success();
}

void printLabels(mlir::AsmPrinter &printer, llvm::StringRef first, llvm::StringRef second,
                 const Axes &positions) {
  printer << '[';
  llvm::interleaveComma(inversePermutation(positions), printer, [&](int64_t role) {
    if (role < 2)
      printer << (role == 0 ? first : second);
    else
      printer << role - 2;
  });
  printer << ']';
}

ParseResult parsePrecisions(mlir::OpAsmParser &parser, mlir::ArrayAttr &precision) {
  llvm::SmallVector<mlir::Attribute> list;
  auto parseOne = [&] {
    return success(list.emplace_back(PrecisionAttr::parse(parser, {})) != nullptr);
  };
  if (parser.parseCommaSeparatedList(Delimiter::Square, parseOne))
    return failure();
  precision = parser.getBuilder().getArrayAttr(list);
  return success();
}

ParseResult parsePadding(mlir::OpAsmParser &parser, mlir::DenseIntElementsAttr &padding) {
  llvm::SmallVector<int64_t> values;
  auto parsePair = [&] {
    return failure(parser.parseLSquare() || parser.parseInteger(values.emplace_back()) ||
                   parser.parseComma() || parser.parseInteger(values.emplace_back()) ||
                   parser.parseRSquare());
  };
  if (parser.parseCommaSeparatedList(Delimiter::Square, parsePair))
    return failure();
  padding = mlir::DenseIntElementsAttr::get(
      mlir::RankedTensorType::get({std::ssize(values) / 2, 2}, parser.getBuilder().getI64Type()),
      llvm::ArrayRef(values));
  return success();
}

} // namespace

mlir::FailureOr<llvm::SmallVector<int64_t>> parseAxisList(mlir::AsmParser &parser) {
  llvm::SmallVector<int64_t> axes;
  if (parseIntegers(parser, axes))
    return failure();
  return axes;
}

ParseResult parseElementwiseTypes(mlir::OpAsmParser &parser, const Operands &operands,
                                  llvm::SmallVectorImpl<mlir::Type> &inputs, mlir::Type &result) {
  return parseTypesOf(parser, operands.size(), inputs, result);
}

void printElementwiseTypes(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::ValueRange,
                           mlir::TypeRange inputs, mlir::Type result) {
  auto isResult = [&](mlir::Type type) { return type == result; };
  if (mlir::isa<SelectOp>(op))
    printer << inputs.front() << ", " << result;
  else if (llvm::all_of(inputs, isResult))
    printer << result;
  else
    printer.printFunctionalType(op);
}

ParseResult parseUnaryTypes(mlir::OpAsmParser &parser, mlir::Type &input, mlir::Type &result) {
  llvm::SmallVector<mlir::Type> inputs;
  if (parseTypesOf(parser, 1, inputs, result))
    return failure();
  if (inputs.size() != 1)
    return parser.emitError(parser.getNameLoc(), "expected one operand type, got ")
           << inputs.size();
  input = inputs.front();
  return success();
}

void printUnaryTypes(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::Type input,
                     mlir::Type result) {
  printElementwiseTypes(printer, op, {}, input, result);
}

ParseResult parseConstant(mlir::OpAsmParser &parser, mlir::ElementsAttr &value, mlir::Type &type) {
  if (parser.parseAttribute(value))
    return failure();
  type = value.getType();
  return success();
}

void printConstant(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::ElementsAttr value,
                   mlir::Type) {
  printer << value;
}

ParseResult parseOperandsThenComma(mlir::OpAsmParser &parser, Operands &operands) {
  for (;;) {
    mlir::OpAsmParser::UnresolvedOperand operand;
    const mlir::OptionalParseResult parsed = parser.parseOptionalOperand(operand);
    if (!parsed.has_value())
      return success();
    if (*parsed || parser.parseComma())
      return failure();
    operands.push_back(operand);
  }
}

void printOperandsThenComma(mlir::OpAsmPrinter &printer, mlir::Operation *,
                            mlir::ValueRange operands) {
  if (!operands.empty())
    printer << operands << ',';
}

ParseResult parseSliceRanges(mlir::OpAsmParser &parser, mlir::DenseI64ArrayAttr &starts,
                             mlir::DenseI64ArrayAttr &limits, mlir::DenseI64ArrayAttr &strides) {
  Axes start, limit, stride;
  auto parseRange = [&] {
    stride.push_back(1);
    return failure(parser.parseInteger(start.emplace_back()) || parser.parseColon() ||
                   parser.parseInteger(limit.emplace_back()) ||
                   (succeeded(parser.parseOptionalColon()) && parser.parseInteger(stride.back())));
  };
  if (parser.parseCommaSeparatedList(Delimiter::Square, parseRange))
    return failure();
  starts = parser.getBuilder().getDenseI64ArrayAttr(start);
  limits = parser.getBuilder().getDenseI64ArrayAttr(limit);
  strides = parser.getBuilder().getDenseI64ArrayAttr(stride);
  return success();
}

void printSliceRanges(mlir::OpAsmPrinter &printer, mlir::Operation *,
                      llvm::ArrayRef<int64_t> starts, llvm::ArrayRef<int64_t> limits,
                      llvm::ArrayRef<int64_t> strides) {
  printer << '[';
  llvm::interleaveComma(llvm::zip(starts, limits, strides), printer, [&](auto range) {
    auto [start, limit, stride] = range;
    printer << start << ':' << limit;
    if (stride != 1)
      printer << ':' << stride;
  });
  printer << ']';
}

ParseResult parseSymbolName(mlir::OpAsmParser &parser, mlir::StringAttr &name) {
  return parser.parseSymbolName(name);
}

void printSymbolName(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::StringAttr name) {
  printer.printSymbolName(name.getValue());
}

ParseResult parseDotClauses(mlir::OpAsmParser &parser, DotDimensionsAttr &dimensions,
                            mlir::ArrayAttr &precision, DotAlgorithmAttr &algorithm) {
  llvm::SmallVector<int64_t> lhsBatching, rhsBatching, lhsContracting, rhsContracting;
  auto parseBoth = [&](auto &lhs, auto &rhs) {
    return failure(parseIntegers(parser, lhs) || parser.parseKeyword("x") ||
                   parseIntegers(parser, rhs));
  };
  auto parseClause = [&](llvm::StringRef name) -> ParseResult {
    if (name == "batching_dims")
      return parseBoth(lhsBatching, rhsBatching);
    if (name == "contracting_dims")
      return parseBoth(lhsContracting, rhsContracting);
    if (name == "precision")
      return parsePrecisions(parser, precision);
    if (name == "algorithm")
      return parser.parseCustomAttributeWithFallback(algorithm);
    return parser.emitError(parser.getCurrentLocation(), "unknown clause ") << name;
  };
  for (llvm::StringRef name; succeeded(parser.parseOptionalComma());)
    if (parser.parseKeyword(&name) || parser.parseEqual() || parseClause(name))
      return failure();
  dimensions = DotDimensionsAttr::get(parser.getContext(), lhsBatching, rhsBatching, lhsContracting,
                                      rhsContracting);
  return success();
}

void printDotClauses(mlir::OpAsmPrinter &printer, mlir::Operation *, DotDimensionsAttr dimensions,
                     mlir::ArrayAttr precision, DotAlgorithmAttr algorithm) {
  if (!dimensions.getLhsBatchingDimensions().empty())
    printer << ", batching_dims = [" << dimensions.getLhsBatchingDimensions() << "] x ["
            << dimensions.getRhsBatchingDimensions() << ']';
  printer << ", contracting_dims = [" << dimensions.getLhsContractingDimensions() << "] x ["
          << dimensions.getRhsContractingDimensions() << ']';
  if (precision) {
    printer << ", precision = [";
    llvm::interleaveComma(precision.getAsRange<PrecisionAttr>(), printer,
                          [&](PrecisionAttr one) { printer << stringifyEnum(one.getValue()); });
    printer << ']';
  }
  if (algorithm) {
    printer << ", algorithm = ";
    printer.printStrippedAttrOrType(algorithm);
  }
}

ParseResult parseConvolutionDimensions(mlir::AsmParser &parser,
                                       ConvolutionDimensionsAttr &dimensions) {
  Axes input, kernel, output;
  if (parseLabels(parser, "b", "f", input) || parser.parseKeyword("x") ||
      parseLabels(parser, "o", "i", kernel) || parser.parseArrow() ||
      parseLabels(parser, "b", "f", output))
    return failure();
  dimensions = ConvolutionDimensionsAttr::get(parser.getContext(), input, kernel, output);
  return success();
}

void printConvolutionDimensions(mlir::AsmPrinter &printer, mlir::Operation *,
                                ConvolutionDimensionsAttr dimensions) {
  printLabels(printer, "b", "f", dimensions.getInput());
  printer << 'x';
  printLabels(printer, "o", "i", dimensions.getKernel());
  printer << "->";
  printLabels(printer, "b", "f", dimensions.getOutput());
}

mlir::Attribute ConvolutionDimensionsAttr::parse(mlir::AsmParser &parser, mlir::Type) {
  ConvolutionDimensionsAttr dimensions;
  if (parser.parseLess() || parseConvolutionDimensions(parser, dimensions) || parser.parseGreater())
    return {};
  return dimensions;
}

void ConvolutionDimensionsAttr::print(mlir::AsmPrinter &printer) const {
  printer << '<';
  printConvolutionDimensions(printer, nullptr, *this);
  printer << '>';
}

ParseResult parseWindow(mlir::OpAsmParser &parser, mlir::DenseI64ArrayAttr &strides,
                        mlir::DenseIntElementsAttr &padding, mlir::DenseI64ArrayAttr &lhsDilation,
                        mlir::DenseI64ArrayAttr &rhsDilation, mlir::DenseBoolArrayAttr &reversal) {
  return parser.parseCommaSeparatedList(Delimiter::Braces, [&]() -> ParseResult {
    const llvm::SMLoc place = parser.getCurrentLocation();
    llvm::StringRef name;
    if (parser.parseKeyword(&name) || parser.parseEqual())
      return failure();
    if (name == "pad")
      return parsePadding(parser, padding);
    llvm::SmallVector<int64_t> values; // MLIR reads `true` and `false` as integers too.
    if (parseIntegers(parser, values))
      return failure();
    mlir::Builder &builder = parser.getBuilder();
    if (name == "stride")
      strides = builder.getDenseI64ArrayAttr(values);
    else if (name == "lhs_dilate")
      lhsDilation = builder.getDenseI64ArrayAttr(values);
    else if (name == "rhs_dilate")
      rhsDilation = builder.getDenseI64ArrayAttr(values);
    else if (name == "reverse")
      reversal =
          builder.getDenseBoolArrayAttr(llvm::SmallVector<bool>(values.begin(), values.end()));
    else
      return parser.emitError(place, "unknown window attribute ") << name;
    return success();
  });
}

void printWindow(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::DenseI64ArrayAttr strides,
                 mlir::DenseIntElementsAttr padding, mlir::DenseI64ArrayAttr lhsDilation,
                 mlir::DenseI64ArrayAttr rhsDilation, mlir::DenseBoolArrayAttr reversal) {
  llvm::ListSeparator comma;
  auto printList = [&](llvm::StringRef name, auto list) {
    if (list) {
      printer << llvm::StringRef(comma) << name << " = ";
      list.print(printer);
    }
  };
  printer << '{';
  printList("stride", strides);
  if (padding) {
    const auto values = llvm::to_vector(padding.getValues<int64_t>());
    printer << llvm::StringRef(comma) << "pad = [";
    llvm::interleaveComma(llvm::seq(values.size() / 2), printer, [&](size_t pair) {
      printer << '[' << values[2 * pair] << ", " << values[2 * pair + 1] << ']';
    });
    printer << ']';
  }
  printList("lhs_dilate", lhsDilation);
  printList("rhs_dilate", rhsDilation);
  printList("reverse", reversal);
  printer << '}';
}

ParseResult ReduceOp::parse(mlir::OpAsmParser &parser, mlir::OperationState &state) {
  llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand> operands(2);
  if (parser.parseLParen() || parser.parseOperand(operands[0]) || parser.parseKeyword("init") ||
      parser.parseColon() || parser.parseOperand(operands[1]) || parser.parseRParen())
    return failure();
  if (succeeded(parser.parseOptionalComma()))
    return parser.emitError(parser.getNameLoc(), "several inputs are not supported");

  llvm::StringRef combiner;
  llvm::SmallVector<int64_t> dimensions;
  mlir::FunctionType type;
  if ((succeeded(parser.parseOptionalKeyword("applies")) && parser.parseKeyword(&combiner)) ||
      parser.parseKeyword("across") || parser.parseKeyword("dimensions") || parser.parseEqual() ||
      parseIntegers(parser, dimensions) || parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type) ||
      parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(), state.operands))
    return failure();
  state.addTypes(type.getResults());
  state.addAttribute("dimensions", parser.getBuilder().getDenseI64ArrayAttr(dimensions));

  if (!combiner.empty()) {
    auto init = mlir::dyn_cast<mlir::RankedTensorType>(type.getInput(1));
    if (!init || !mlir::RegisteredOperationName::lookup(combiner, parser.getContext()))
      return parser.emitError(parser.getNameLoc(), "can't apply ")
             << combiner << " to " << type.getInput(1);
    state.addRegion(combinerBody(state.location, combiner, init.getElementType()));
    return success();
  }
  llvm::SmallVector<mlir::OpAsmParser::Argument> arguments;
  return failure(parser.parseKeyword("reducer") ||
                 parser.parseArgumentList(arguments, Delimiter::Paren, /*allowType=*/true) ||
                 parser.parseRegion(*state.addRegion(), arguments));
}

void ReduceOp::print(mlir::OpAsmPrinter &printer) {
  printer << '(' << getInput() << " init: " << getInitValue() << ") applies "
          << getBody().front().front().getName().getStringRef() << " across dimensions = ["
          << getDimensions() << ']';
  printer.printOptionalAttrDict((*this)->getAttrs(), {"dimensions"});
  printer << " : ";
  printer.printFunctionalType(*this);
}

} // namespace tilewright::stablehlo
