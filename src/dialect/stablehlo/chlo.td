include "dialect/type_rule.td"

def ChloDialect : Dialect {
  let name = "chlo";
  let cppNamespace = "::tilewright::chlo";
  let summary = "The ops that StableHLO leaves to its companion dialect";
}

class ChloUnary<string mnemonic> : ElementwiseOp<ChloDialect, mnemonic> {
  let assemblyFormat = "$inputs attr-dict `:` type($inputs) `->` type($result)";
}

def ErfOp : ChloUnary<"erf">;
def AcosOp : ChloUnary<"acos">;
def AcoshOp : ChloUnary<"acosh">;
def AsinOp : ChloUnary<"asin">;
def AsinhOp : ChloUnary<"asinh">;
def AtanOp : ChloUnary<"atan">;
def AtanhOp : ChloUnary<"atanh">;
def CoshOp : ChloUnary<"cosh">;
def SinhOp : ChloUnary<"sinh">;
def ErfcOp : ChloUnary<"erfc">;
def LgammaOp : ChloUnary<"lgamma">;
