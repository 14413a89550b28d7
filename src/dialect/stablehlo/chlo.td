include "dialect/type_rule.td"

def ChloDialect : Dialect {
  let name = "chlo";
  let cppNamespace = "::tilewright::chlo";
  let summary = "The ops that StableHLO leaves to its companion dialect";
}

def ErfOp : ElementwiseOp<ChloDialect, "erf"> {
  let assemblyFormat = "$inputs attr-dict `:` type($inputs) `->` type($result)";
}
