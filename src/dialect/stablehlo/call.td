include "mlir/IR/SymbolInterfaces.td"

def CompositeOp : Op<StableHloDialect, "composite", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs, StrAttr:$name,
      OptionalAttr<DictionaryAttr>:$composite_attributes, FlatSymbolRefAttr:$decomposition,
      OptionalAttr<I32Attr>:$version);
  let results = (outs Variadic<AnyRankedTensor>);
  let assemblyFormat = !strconcat("$name $inputs", signature);
}

def CustomCallOp : Op<StableHloDialect, "custom_call"> {
  let description = [{
    Two targets are known. `tilewright.size` gives the symbolic size `value` as an i64 scalar.
    `tilewright.assert` fails the run with `message` unless its boolean scalar is true.
  }];
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs, StrAttr:$call_target_name);
  let results = (outs Variadic<AnyRankedTensor>);
  let assemblyFormat = !strconcat("custom<SymbolName>($call_target_name) `(` $inputs `)`", signature);
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral size = "tilewright.size";
    static constexpr ::llvm::StringLiteral assertion = "tilewright.assert";
  }];
}
