class StableHloElementwise<string mnemonic> : ElementwiseOp<StableHloDialect, mnemonic> {
  let assemblyFormat = [{
    $inputs attr-dict `:` custom<ElementwiseTypes>(ref($inputs), type($inputs), type($result))
  }];
}

def AddOp : StableHloElementwise<"add">;
def SubtractOp : StableHloElementwise<"subtract">;
def MultiplyOp : StableHloElementwise<"multiply">;
def DivideOp : StableHloElementwise<"divide">;
def RemainderOp : StableHloElementwise<"remainder">;
def MaximumOp : StableHloElementwise<"maximum">;
def MinimumOp : StableHloElementwise<"minimum">;
def PowerOp : StableHloElementwise<"power">;
def Atan2Op : StableHloElementwise<"atan2">;
def NegateOp : StableHloElementwise<"negate">;
def AbsOp : StableHloElementwise<"abs">;
def SignOp : StableHloElementwise<"sign">;
def FloorOp : StableHloElementwise<"floor">;
def CeilOp : StableHloElementwise<"ceil">;
def RoundNearestEvenOp : StableHloElementwise<"round_nearest_even">;
def RoundNearestAfzOp : StableHloElementwise<"round_nearest_afz">;
def SqrtOp : StableHloElementwise<"sqrt">;
def RsqrtOp : StableHloElementwise<"rsqrt">;
def CbrtOp : StableHloElementwise<"cbrt">;
def ExponentialOp : StableHloElementwise<"exponential">;
def ExponentialMinusOneOp : StableHloElementwise<"exponential_minus_one">;
def LogOp : StableHloElementwise<"log">;
def LogPlusOneOp : StableHloElementwise<"log_plus_one">;
def LogisticOp : StableHloElementwise<"logistic">;
def TanhOp : StableHloElementwise<"tanh">;
def SineOp : StableHloElementwise<"sine">;
def CosineOp : StableHloElementwise<"cosine">;
def TanOp : StableHloElementwise<"tan">;
def IsFiniteOp : StableHloElementwise<"is_finite">;
def AndOp : StableHloElementwise<"and">;
def OrOp : StableHloElementwise<"or">;
def XorOp : StableHloElementwise<"xor">;
def NotOp : StableHloElementwise<"not">;
def ShiftLeftOp : StableHloElementwise<"shift_left">;
def ShiftRightLogicalOp : StableHloElementwise<"shift_right_logical">;
def ShiftRightArithmeticOp : StableHloElementwise<"shift_right_arithmetic">;
def SelectOp : StableHloElementwise<"select">;
def ConvertOp : StableHloElementwise<"convert">;
def BitcastConvertOp : StableHloElementwise<"bitcast_convert">;

def ClampOp : StableHloOp<"clamp"> {
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs);
  let assemblyFormat = AddOp.assemblyFormat;
}

def CompareOp : StableHloOp<"compare"> {
  let arguments = (ins AnyRankedTensor:$lhs, AnyRankedTensor:$rhs,
      ComparisonDirectionAttr:$comparison_direction, OptionalAttr<ComparisonTypeAttr>:$compare_type);
  let assemblyFormat = [{
    $comparison_direction `,` $lhs `,` $rhs (`,` $compare_type^)? attr-dict `:`
    functional-type(operands, results)
  }];
}
