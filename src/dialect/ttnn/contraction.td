def MatmulOp : TtnnOp<"matmul"> {
  let arguments = (ins AnyRankedTensor:$a, AnyRankedTensor:$b,
      DefaultValuedAttr<BoolAttr, "false">:$transpose_a,
      DefaultValuedAttr<BoolAttr, "false">:$transpose_b);
}

// Input and result are NHWC, flattened to [1, 1, N * H * W, C].
class TtnnConvolution<string mnemonic, dag more> : TtnnOp<mnemonic> {
  let arguments = !con((ins AnyRankedTensor:$input, AnyRankedTensor:$weight, I32Attr:$in_channels,
      I32Attr:$out_channels, I32Attr:$batch_size, I32Attr:$input_height, I32Attr:$input_width,
      DenseI32ArrayAttr:$kernel_size, DenseI32ArrayAttr:$stride, DenseI32ArrayAttr:$padding,
      DenseI32ArrayAttr:$dilation, I32Attr:$groups), more);
}

// The weight is [O, I / groups, H, W].
def Conv2dOp : TtnnConvolution<"conv2d", (ins)>;
// The weight is [I, O / groups, H, W].
def ConvTranspose2dOp : TtnnConvolution<"conv_transpose2d", (ins DenseI32ArrayAttr:$output_padding)>;
