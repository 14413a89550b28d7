#include "host/codegen/index_writer.h"

#include <llvm/IR/InlineAsm.h>

namespace tilewright::host {

IndexWriter::IndexWriter(const Nest &nest, const Machine &machine, const std::string &name,
                         llvm::Module &module)
    : nest_(nest), lanes_(machine.lanes * nest.interleaved), f_(module, name, 5), ir_(f_.ir),
      entry_(ir_.GetInsertBlock()) {}

Lanes IndexWriter::laneNumbers(DType type) {
  llvm::SmallVector<llvm::Constant *> numbers;
  for (int lane = 0; lane < lanes_; ++lane)
    numbers.push_back(llvm::ConstantInt::get(registerType(ir_, type), lane));
  return {&ir_, llvm::ConstantVector::get(numbers), type};
}

llvm::Value *IndexWriter::firstLanes(const Lanes &count) {
  Lanes narrow = convert(count, DType::I32);
  // If LLVM 22 sees that a mask has one lane, it makes a narrowing store a scalar one of the wide
  // type, which writes too much. So it is not to know that count.
  if (const auto *known = llvm::dyn_cast<llvm::ConstantInt>(narrow.value);
      !known || known->isOne()) {
    auto *type = llvm::FunctionType::get(ir_.getInt32Ty(), ir_.getInt32Ty(), false);
    llvm::CallInst *hidden =
        ir_.CreateCall(llvm::InlineAsm::get(type, "", "=r,0", false), narrow.value);
    hidden->setDoesNotAccessMemory();
    hidden->setDoesNotThrow();
    hidden->addFnAttr(llvm::Attribute::WillReturn);

    narrow.value = hidden;
  }
  return (laneNumbers(DType::I32) < narrow).value;
}

bool IndexWriter::varies(Expr node) const {
  return llvm::any_of(node->variables,
                      [&](const Size &v) { return vector_.values.contains(idOf(v)); });
}

Lanes IndexWriter::index(const Size &size, Lane lane) {
  // Outer loops' terms are added first, so that LLVM can hoist their sum.
  llvm::SmallVector<std::pair<int, Lanes>> terms;
  for (const Size::Term &term : size.terms()) {
    Lanes value = f_.integer(term.coefficient);
    int depth = -1;
    for (const Size::Factor &factor : term.factors) {
      value = value * atom(*factor, lane);
      for (const Size &variable : variablesOf(Size(factor)))
        depth = std::max(depth,
                         static_cast<int>(llvm::find(nest_.loops, variable) - nest_.loops.begin()));
    }
    terms.emplace_back(depth, value);
  }
  llvm::stable_sort(terms, llvm::less_first());
  Lanes sum = f_.integer(size.offset());
  for (const auto &term : terms)
    sum = sum + term.second;
  return sum;
}

Lanes IndexWriter::atom(const Size::Atom &atom, Lane lane) {
  if (atom.kind == Size::Atom::Kind::Symbol) {
    const llvm::IRBuilder<>::InsertPointGuard guard(ir_);
    ir_.SetInsertPoint(entry_, entry_->begin());
    return f_.loadInteger(f_.argument(2), atom.id * int64_t{sizeof(int64_t)});
  }
  if (atom.kind == Size::Atom::Kind::Variable)
    return lane == Lane::Each && vector_.values.contains(atom.id) ? vector_.values[atom.id]
                                                                  : variables_.at(atom.id);
  // Flooring a negative number is complementing it, dividing, and complementing back.
  const Lanes numerator = index(atom.numerator, lane), divisor = index(atom.divisor, lane);
  const Lanes sign =
      atom.numerator.isNonNegative() ? f_.integer(0) : shiftRightArithmetic(numerator, 63);
  return convert(convert(numerator ^ sign, DType::U64) / convert(divisor, DType::U64), DType::I64) ^
         sign;
}

bool IndexWriter::isDense(Expr access) const {
  return isContiguous(access, vector_.loop) &&
         llvm::none_of(access->variables, [&](const Size &variable) {
           return variable != vector_.loop && vector_.values.contains(idOf(variable));
         });
}

Lanes IndexWriter::isNonNegative(const Size &size) {
  // Where the lanes differ by a small step, they can be compared in 32 bits.
  constexpr int64_t far = 1 << 30;
  const Size step = strideOf(size, vector_.loop).value_or(0);
  if (step == 0 || !step.isConstant() || std::abs(step.offset()) >= far / lanes_ ||
      vector_.values.size() > 1)
    return index(size, Lane::Each) >= 0;
  const Lanes first = convert(max(min(index(size), far), -far), DType::I32);
  return laneNumbers(DType::I32) * static_cast<double>(-step.offset()) <= first;
}

Lanes IndexWriter::allHold(const Shape &conditions) {
  Lanes all = f_.integer(0) == 0;
  for (const Size &condition : conditions)
    all = all & isNonNegative(condition);
  return all;
}

} // namespace tilewright::host
