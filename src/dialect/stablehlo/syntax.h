#pragma once

#include "dialect/stablehlo/ops.h"

// The pieces of StableHLO's pretty syntax that the declarative formats name as `custom<...>`.

namespace tilewright::stablehlo {

using Operands = llvm::SmallVectorImpl<mlir::OpAsmParser::UnresolvedOperand>;

mlir::FailureOr<llvm::SmallVector<int64_t>> parseAxisList(mlir::AsmParser &parser);

/// `T`, `(T, U) -> V`, or for a select `P, T`.
mlir::ParseResult parseElementwiseTypes(mlir::OpAsmParser &parser, const Operands &operands,
                                        llvm::SmallVectorImpl<mlir::Type> &inputs,
                                        mlir::Type &result);
void printElementwiseTypes(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::ValueRange,
                           mlir::TypeRange inputs, mlir::Type result);

mlir::ParseResult parseUnaryTypes(mlir::OpAsmParser &parser, mlir::Type &input, mlir::Type &result);
void printUnaryTypes(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::Type input,
                     mlir::Type result);

mlir::ParseResult parseConstant(mlir::OpAsmParser &parser, mlir::ElementsAttr &value,
                                mlir::Type &type);
void printConstant(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::ElementsAttr value,
                   mlir::Type);

/// `%a, %b,`
mlir::ParseResult parseOperandsThenComma(mlir::OpAsmParser &parser, Operands &operands);
void printOperandsThenComma(mlir::OpAsmPrinter &printer, mlir::Operation *,
                            mlir::ValueRange operands);

/// `[0:4, 1:8:2]`
mlir::ParseResult parseSliceRanges(mlir::OpAsmParser &parser, mlir::DenseI64ArrayAttr &starts,
                                   mlir::DenseI64ArrayAttr &limits,
                                   mlir::DenseI64ArrayAttr &strides);
void printSliceRanges(mlir::OpAsmPrinter &printer, mlir::Operation *,
                      llvm::ArrayRef<int64_t> starts, llvm::ArrayRef<int64_t> limits,
                      llvm::ArrayRef<int64_t> strides);

mlir::ParseResult parseSymbolName(mlir::OpAsmParser &parser, mlir::StringAttr &name);
void printSymbolName(mlir::OpAsmPrinter &printer, mlir::Operation *, mlir::StringAttr name);

/// `, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, DEFAULT]`
mlir::ParseResult parseDotClauses(mlir::OpAsmParser &parser, DotDimensionsAttr &dimensions,
                                  mlir::ArrayAttr &precision, DotAlgorithmAttr &algorithm);
void printDotClauses(mlir::OpAsmPrinter &printer, mlir::Operation *, DotDimensionsAttr dimensions,
                     mlir::ArrayAttr precision, DotAlgorithmAttr algorithm);

/// `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`
mlir::ParseResult parseConvolutionDimensions(mlir::AsmParser &parser,
                                             ConvolutionDimensionsAttr &dimensions);
void printConvolutionDimensions(mlir::AsmPrinter &printer, mlir::Operation *,
                                ConvolutionDimensionsAttr dimensions);

/// `{stride = [1, 1], pad = [[0, 1], [0, 1]], lhs_dilate = [1, 1], ...}`
mlir::ParseResult parseWindow(mlir::OpAsmParser &parser, mlir::DenseI64ArrayAttr &strides,
                              mlir::DenseIntElementsAttr &padding,
                              mlir::DenseI64ArrayAttr &lhsDilation,
                              mlir::DenseI64ArrayAttr &rhsDilation,
                              mlir::DenseBoolArrayAttr &reversal);
void printWindow(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::DenseI64ArrayAttr strides,
                 mlir::DenseIntElementsAttr padding, mlir::DenseI64ArrayAttr lhsDilation,
                 mlir::DenseI64ArrayAttr rhsDilation, mlir::DenseBoolArrayAttr reversal);

} // namespace tilewright::stablehlo
