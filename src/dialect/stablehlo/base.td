#ifndef TILEWRIGHT_STABLEHLO_BASE
#define TILEWRIGHT_STABLEHLO_BASE

include "dialect/type_rule.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def StableHloDialect : Dialect {
  let name = "stablehlo";
  let cppNamespace = "::tilewright::stablehlo";
  let summary = "The StableHLO operation set, as its specification defines it";
  let useDefaultAttributePrinterParser = 1;
}

class StableHloOp<string mnemonic, list<Trait> traits = []>
    : TensorOp<StableHloDialect, mnemonic, traits>;

// How the pretty syntax of most ops ends.
defvar signature = " attr-dict `:` functional-type(operands, results)";

class StableHloEnum<string name, list<string> cases>
    : I32Enum<name, "", !foreach(index, !range(cases), I32EnumCase<cases[index], index>)> {
  let cppNamespace = "::tilewright::stablehlo";
}

def ComparisonDirection : StableHloEnum<"ComparisonDirection", ["EQ", "NE", "GE", "GT", "LE", "LT"]>;
def ComparisonType
    : StableHloEnum<"ComparisonType", ["NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"]>;
def Precision : StableHloEnum<"Precision", ["DEFAULT", "HIGH", "HIGHEST"]>;

def ComparisonDirectionAttr : EnumAttr<StableHloDialect, ComparisonDirection, "comparison_direction">;
def ComparisonTypeAttr : EnumAttr<StableHloDialect, ComparisonType, "comparison_type">;
def PrecisionAttr : EnumAttr<StableHloDialect, Precision, "precision">;
def PrecisionConfig : TypedArrayAttrBase<PrecisionAttr, "a list of precisions">;

def AxisList : OptionalArrayRefParameter<"int64_t"> {
  let parser = "parseAxisList($_parser)";
  let printer = "$_printer << '[' << $_self << ']'";
}

class StableHloStruct<string name, string keyword> : AttrDef<StableHloDialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

def DotDimensions : StableHloStruct<"DotDimensions", "dot"> {
  let parameters = (ins AxisList:$lhs_batching_dimensions, AxisList:$rhs_batching_dimensions,
      AxisList:$lhs_contracting_dimensions, AxisList:$rhs_contracting_dimensions);
}

def DotAlgorithm : StableHloStruct<"DotAlgorithm", "dot_algorithm"> {
  let parameters = (ins "::mlir::Type":$lhs_precision_type, "::mlir::Type":$rhs_precision_type,
      "::mlir::Type":$accumulation_type, "int64_t":$lhs_component_count,
      "int64_t":$rhs_component_count, "int64_t":$num_primitive_operations,
      "bool":$allow_imprecise_accumulation);
}

def GatherDimensions : StableHloStruct<"GatherDimensions", "gather"> {
  let parameters = (ins AxisList:$offset_dims, AxisList:$collapsed_slice_dims,
      AxisList:$operand_batching_dims, AxisList:$start_indices_batching_dims,
      AxisList:$start_index_map, DefaultValuedParameter<"int64_t", "0">:$index_vector_dim);
}

def ScatterDimensions : StableHloStruct<"ScatterDimensions", "scatter"> {
  let parameters = (ins AxisList:$update_window_dims, AxisList:$inserted_window_dims,
                        AxisList:$input_batching_dims, AxisList:$scatter_indices_batching_dims,
                        AxisList:$scatter_dims_to_operand_dims,
                        DefaultValuedParameter<"int64_t", "0">:$index_vector_dim);
}

def ConvolutionDimensions : AttrDef<StableHloDialect, "ConvolutionDimensions"> {
  let mnemonic = "conv";
  let summary = "The permutations that take each tensor to NCHW order, and the kernel to OIHW";
  let parameters = (ins AxisList:$input, AxisList:$kernel, AxisList:$output);
  let hasCustomAssemblyFormat = 1;
}

#endif
