// Each of these has a formula in dialect/stablehlo/fused.cpp.

class TtnnActivation<string mnemonic> : TtnnOp<mnemonic> {
  let arguments = (ins AnyRankedTensor:$input);
}

def GeluOp : TtnnActivation<"gelu">;
def SiluOp : TtnnActivation<"silu">;

def SoftmaxOp : TtnnOp<"softmax"> {
  let arguments = (ins AnyRankedTensor:$input, SI32Attr:$dimension);
}

// Normalises the last dimension. The input may be followed by a weight, and then a bias.
class TtnnNorm<string mnemonic> : TtnnOp<mnemonic> {
  let arguments = (ins AnyRankedTensor:$input, Variadic<AnyRankedTensor>:$affine,
      AnyAttrOf<[F32Attr, F64Attr]>:$epsilon);
}

def LayerNormOp : TtnnNorm<"layer_norm">;
def RmsNormOp : TtnnNorm<"rms_norm">;

def AttentionOp : TtnnOp<"scaled_dot_product_attention"> {
  let arguments = (ins AnyRankedTensor:$query, AnyRankedTensor:$key, AnyRankedTensor:$value,
      Optional<AnyRankedTensor>:$attention_mask, BoolAttr:$is_causal,
      OptionalAttr<AnyAttrOf<[F32Attr, F64Attr]>>:$scale);
}
