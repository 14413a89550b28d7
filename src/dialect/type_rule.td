#ifndef TILEWRIGHT_TYPE_RULE
#define TILEWRIGHT_TYPE_RULE

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TypeRule : OpInterface<"TypeRule"> {
  let cppNamespace = "::tilewright";
  let description = [{
    An op's rules, written once. `inferType` gives the type that the result must have, or throws
    an `Error` that names the broken rule. It is the op's verifier, and builders call it too.
  }];
  let methods = [InterfaceMethod<"", "::tilewright::TensorType", "inferType">];
  let verify = [{ return ::tilewright::verifyTypeRule($_op); }];
  let verifyWithRegions = 1;
}

// A pure op with one tensor result and a type rule.
class TensorOp<Dialect dialect, string mnemonic, list<Trait> traits = []>
    : Op<dialect, mnemonic, traits # [Pure, DeclareOpInterfaceMethods<TypeRule>]> {
  let results = (outs AnyRankedTensor:$result);
}

// An op that has a row in elementwise.def, which gives its operand count and types.
class ElementwiseOp<Dialect dialect, string mnemonic> : TensorOp<dialect, mnemonic> {
  let arguments = (ins Variadic<AnyRankedTensor>:$inputs);
  let extraClassDefinition = [{
    ::tilewright::TensorType $cppClass::inferType() { return inferElementwiseType(*this); }
  }];
}

#endif
