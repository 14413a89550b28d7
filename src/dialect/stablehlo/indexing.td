def DynamicSliceOp : StableHloOp<"dynamic_slice"> {
  let arguments = (ins AnyRankedTensor:$input, Variadic<AnyRankedTensor>:$start_indices,
      DenseI64ArrayAttr:$slice_sizes);
  let assemblyFormat =
      !strconcat("$input `,` custom<OperandsThenComma>($start_indices) `sizes` `=` $slice_sizes", signature);
}

def DynamicUpdateSliceOp : StableHloOp<"dynamic_update_slice"> {
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$update,
      Variadic<AnyRankedTensor>:$start_indices);
  let assemblyFormat = !strconcat("operands", signature);
}

def GatherOp : StableHloOp<"gather"> {
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$start_indices,
                       GatherDimensions:$dimension_numbers, DenseI64ArrayAttr:$slice_sizes,
                       OptionalAttr<BoolAttr>:$indices_are_sorted);
}

def ScatterOp : StableHloOp<"scatter", [IsolatedFromAbove]> {
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$scatter_indices,
                       AnyRankedTensor:$updates, ScatterDimensions:$scatter_dimension_numbers,
                       OptionalAttr<BoolAttr>:$indices_are_sorted,
                       OptionalAttr<BoolAttr>:$unique_indices);
  let regions = (region SizedRegion<1>:$body);
  let extraClassDeclaration = [{
    /// Those of the gather that reads what this writes.
    GatherDimensionsAttr gatherNumbers();
    /// Nothing if an update replaces the element.
    std::optional<Opcode> combiner();
  }];
}

def SortOp : StableHloOp<"sort", [IsolatedFromAbove]> {
  let arguments = (ins AnyRankedTensor:$input, OptionalAttr<I64Attr>:$dimension,
                       OptionalAttr<BoolAttr>:$is_stable);
  let regions = (region SizedRegion<1>:$comparator);
  let extraClassDeclaration = [{
    int64_t axis();
  }];
}
