// An op whose body combines two scalars. The body must be one associative elementwise op.
class StableHloReduction<string mnemonic> : StableHloOp<mnemonic, [IsolatedFromAbove]> {
  let regions = (region SizedRegion<1>:$body);
}

def ReduceOp : StableHloReduction<"reduce"> {
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$init_value,
      DenseI64ArrayAttr:$dimensions);
  let hasCustomAssemblyFormat = 1;
}

def ReduceWindowOp : StableHloReduction<"reduce_window"> {
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$init_value,
      DenseI64ArrayAttr:$window_dimensions, OptionalAttr<DenseI64ArrayAttr>:$window_strides,
      OptionalAttr<DenseI64ArrayAttr>:$base_dilations,
      OptionalAttr<DenseI64ArrayAttr>:$window_dilations, OptionalAttr<I64ElementsAttr>:$padding);
  let extraClassDeclaration = [{
    /// One for each dimension.
    std::vector<Window> windows();
  }];
}

def ReturnOp : Op<StableHloDialect, "return", [Pure, Terminator]> {
  let arguments = (ins Variadic<AnyRankedTensor>:$values);
  let assemblyFormat = "$values attr-dict (`:` type($values)^)?";
}
