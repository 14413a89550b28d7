def ConstantOp : TtnnOp<"constant"> {
  let arguments = (ins ElementsAttr:$value);
}

def FullOp : TtnnOp<"full"> {
  let arguments = (ins ShapeAttr:$shape, AnyAttrOf<[F32Attr, I32Attr]>:$fill_value);
}

def ArangeOp : TtnnOp<"arange"> {
  let arguments = (ins I64Attr:$start, I64Attr:$end, I64Attr:$step);
}

def ReshapeOp : TtnnOp<"reshape"> {
  let arguments = (ins AnyRankedTensor:$input, I32ArrayAttr:$shape);
}

def PermuteOp : TtnnOp<"permute"> {
  let arguments = (ins AnyRankedTensor:$input, DenseI64ArrayAttr:$permutation);
}

def RepeatOp : TtnnOp<"repeat"> {
  let arguments = (ins AnyRankedTensor:$input, ShapeAttr:$repeat_dims);
}

def SliceStaticOp : TtnnOp<"slice_static"> {
  let arguments = (ins AnyRankedTensor:$input, I32ArrayAttr:$begins, I32ArrayAttr:$ends,
      I32ArrayAttr:$step);
}

def ConcatOp : TtnnOp<"concat"> {
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs, SI32Attr:$dim);
}

def PadOp : TtnnOp<"pad"> {
  let arguments = (ins AnyRankedTensor:$input, DenseI32ArrayAttr:$padding, F32Attr:$value,
      BoolAttr:$use_multicore);
  let extraClassDeclaration = [{
    /// The low and the high padding of each dimension.
    std::pair<Shape, Shape> edges();
  }];
}

def EmbeddingOp : TtnnOp<"embedding"> {
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$weight);
}

def ToLayoutOp : TtnnOp<"to_layout"> {
  let arguments = (ins AnyRankedTensor:$input, PageLayoutAttr:$layout);
}
