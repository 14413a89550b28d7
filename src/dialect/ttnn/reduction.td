class TtnnReduction<string mnemonic> : TtnnOp<mnemonic> {
  let arguments = (ins AnyRankedTensor:$input, BoolAttr:$keep_dim,
      OptionalAttr<I32ArrayAttr>:$dim_arg);
  let extraClassDefinition = [{
    ::tilewright::TensorType $cppClass::inferType() { return inferReductionType(*this); }
  }];
}

def SumOp : TtnnReduction<"sum">;
def MaxOp : TtnnReduction<"max">;
def MinOp : TtnnReduction<"min">;

def CumsumOp : TtnnOp<"cumsum"> {
  let arguments = (ins AnyRankedTensor:$input, I32Attr:$dim);
}

// Input and result are NHWC, flattened to [1, 1, N * H * W, C].
def MaxPool2dOp : TtnnOp<"max_pool2d"> {
  let arguments = (ins AnyRankedTensor:$input, SI32Attr:$batch_size, SI32Attr:$input_height,
      SI32Attr:$input_width, SI32Attr:$channels, DenseI32ArrayAttr:$kernel_size,
      DenseI32ArrayAttr:$stride, DenseI32ArrayAttr:$padding, DenseI32ArrayAttr:$dilation,
      BoolAttr:$ceil_mode);
}
