def ConstantOp : StableHloOp<"constant"> {
  let arguments = (ins ElementsAttr:$value);
  let assemblyFormat = "attr-dict custom<Constant>($value, type($result))";
}

def IotaOp : StableHloOp<"iota"> {
  let arguments = (ins I64Attr:$iota_dimension);
  let assemblyFormat = "`dim` `=` $iota_dimension attr-dict `:` type($result)";
}

def BroadcastInDimOp : StableHloOp<"broadcast_in_dim"> {
  let arguments = (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$broadcast_dimensions);
  let assemblyFormat = !strconcat("$input `,` `dims` `=` $broadcast_dimensions", signature);
}

def ReshapeOp : StableHloOp<"reshape"> {
  let arguments = (ins AnyRankedTensor:$input);
  let assemblyFormat = !strconcat("$input", signature);
}

def TransposeOp : StableHloOp<"transpose"> {
  let arguments = (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = !strconcat("$input `,` `dims` `=` $permutation", signature);
}

def ReverseOp : StableHloOp<"reverse"> {
  let arguments = (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$dimensions);
  let assemblyFormat = [{
    $input `,` `dims` `=` $dimensions attr-dict `:` custom<UnaryTypes>(type($input), type($result))
  }];
}

def SliceOp : StableHloOp<"slice"> {
  let arguments = (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$start_indices,
      DenseI64ArrayAttr:$limit_indices, DenseI64ArrayAttr:$strides);
  let assemblyFormat =
      !strconcat("$input custom<SliceRanges>($start_indices, $limit_indices, $strides)", signature);
}

def ConcatenateOp : StableHloOp<"concatenate"> {
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs, I64Attr:$dimension);
  let assemblyFormat = !strconcat("custom<OperandsThenComma>($inputs) `dim` `=` $dimension", signature);
}

def PadOp : StableHloOp<"pad"> {
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$padding_value,
      DenseI64ArrayAttr:$edge_padding_low, DenseI64ArrayAttr:$edge_padding_high,
      DenseI64ArrayAttr:$interior_padding);
  let assemblyFormat = !strconcat([{
    $input `,` $padding_value `,` `low` `=` $edge_padding_low `,` `high` `=` $edge_padding_high `,`
    `interior` `=` $interior_padding
  }], signature);
}
