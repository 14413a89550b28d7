#include "host/codegen/tile_kernel.h"

#include "host/codegen/generators.h"
#include "runtime/memory.h"
#include "runtime/tile_call.h"

#include <llvm/IR/IntrinsicsX86.h>

namespace tilewright::host {
namespace {

class TileWriter {
public:
  TileWriter(const Tile &tile, const Machine &machine, FunctionWriter &f, llvm::Value *arguments)
      : tile_(tile), f_(f), arguments_(arguments), sumType_(widened(tile.left)),
        usesDot_(tile.pairs && tile.left == DType::BF16), lanes_(machine.lanesOf(sumType_)),
        vectorType_(registerType(f_.ir, sumType_, lanes_)) {}

  Values multiply() {
    const Values zeros(static_cast<size_t>(tile_.rows) * tile_.vectors,
                       llvm::Constant::getNullValue(vectorType_));
    return f_.loop(f_.integer(0), integer(offsetof(TileArguments, taps)), 1, zeros,
                   [&](const Lanes &tap, const Values &values) { return writeTap(tap, values); });
  }

  void write() {
    const Values carried = multiply();
    // Each chunk is summed from zero and then added, which keeps a long sum's error small.
    llvm::Value *sums = pointer(offsetof(TileArguments, sums));
    const Lanes stride = integer(offsetof(TileArguments, sumsStride));
    auto store = [&](bool accumulate) {
      for (auto [position, value] : llvm::enumerate(carried)) {
        const auto [row, vector] = std::div(static_cast<int>(position), tile_.vectors);
        llvm::Value *place = f_.offset(sums, stride * row + vector * lanes_ * byteWidth(sumType_));
        f_.ir.CreateAlignedStore(
            accumulate ? f_.ir.CreateFAdd(load(place, sumType_, lanes_).value, value) : value,
            place, llvm::Align(1));
      }
      return Values();
    };
    f_.branch(
        integer(offsetof(TileArguments, accumulate)) != 0, [&] { return store(true); },
        [&] { return store(false); });
  }

private:
  Lanes integer(size_t field) { return f_.loadInteger(arguments_, static_cast<int64_t>(field)); }
  llvm::Value *pointer(size_t field) {
    return f_.loadPointer(arguments_, static_cast<int64_t>(field));
  }

  Lanes load(llvm::Value *place, DType type, unsigned lanes) {
    return fromMemory(
        f_.ir, f_.ir.CreateAlignedLoad(memoryType(f_.ir, type, lanes), place, llvm::Align(1)),
        type);
  }

  llvm::Value *addProduct(llvm::Value *sum, const Lanes &a, const Lanes &b) {
    if (!usesDot_)
      return multiplyAdd(a, b, a.with(sum)).value;
    llvm::Type *halves = llvm::FixedVectorType::get(f_.ir.getBFloatTy(), 2 * lanes_);
    return f_.ir.CreateIntrinsic(
        vectorType_, llvm::Intrinsic::x86_avx512bf16_dpbf16ps_512,
        {sum, f_.ir.CreateBitCast(a.value, halves), f_.ir.CreateBitCast(b.value, halves)});
  }

  /// The vectors of one step. Without the dot product, each `half` of the pairs is taken in turn.
  llvm::SmallVector<Lanes> loadRight(llvm::Value *right, int half) {
    const DType type = tile_.pairs ? DType::U32 : tile_.right;
    llvm::SmallVector<Lanes> vectors;
    for (int64_t vector = 0; vector < tile_.vectors; ++vector) {
      Lanes x = load(f_.offset(right, f_.integer(vector * lanes_ * byteWidth(type))), type, lanes_);
      if (tile_.pairs && !usesDot_) {
        // Loading again for each half is free, and keeping the pairs would take registers.
        llvm::cast<llvm::LoadInst>(x.value)->setVolatile(true);
        x = bitcast(half == 0 ? x << 16 : x & 0xffff0000, DType::F32);
      }
      vectors.push_back(x);
    }
    return vectors;
  }

  /// `carried` is the sums.
  Values writeTap(const Lanes &tap, Values carried) {
    llvm::IRBuilder<> &ir = f_.ir;
    Values rows;
    for (int row = 0; row < tile_.rows; ++row) {
      llvm::Value *entry =
          f_.offset(pointer(offsetof(TileArguments, rows)),
                    integer(offsetof(TileArguments, rowStride)) * row + tap * sizeof(int64_t));
      const Lanes offset = f_.loadInteger(entry, 0);
      rows.push_back(ir.CreateSelect((offset < 0).value, pointer(offsetof(TileArguments, zeros)),
                                     f_.offset(pointer(offsetof(TileArguments, left)), offset)));
    }
    const Lanes leftStride = tile_.denseLeft
                                 ? f_.integer(byteWidth(tile_.left) << (tile_.pairs ? 1 : 0))
                                 : integer(offsetof(TileArguments, leftStride));
    const Lanes rightStride = integer(offsetof(TileArguments, rightStride));
    const int streams = tile_.prefetch.streams;
    const Lanes streamStride = streams == 1
                                   ? f_.integer(cacheLine)
                                   : integer(offsetof(TileArguments, prefetch.streamStride));
    const Lanes stepStride = integer(offsetof(TileArguments, prefetch.stepStride));
    for (const auto &[start, stride] :
         {std::pair(offsetof(TileArguments, right), offsetof(TileArguments, rightTapStride)),
          std::pair(offsetof(TileArguments, prefetch.start),
                    offsetof(TileArguments, prefetch.tapStride))})
      carried.push_back(f_.offset(pointer(start), tap * integer(stride)));

    auto writeStep = [&](const Lanes &step, Values values) {
      llvm::Value *&right = values.end()[-2], *&prefetch = values.back();
      for (int stream = 0; stream < tile_.prefetch.lines; ++stream)
        f_.prefetch(f_.offset(prefetch, streamStride * (tile_.prefetch.lines >= streams
                                                            ? f_.integer(stream)
                                                            : step & (streams - 1))),
                    tile_.prefetch.transient);
      const int halves = tile_.pairs && !usesDot_ ? 2 : 1;
      for (int half = 0; half < halves; ++half) {
        const auto vectors = loadRight(right, half);
        const Lanes offset =
            step * leftStride + (half == 0 ? f_.integer(0) : shiftRightArithmetic(leftStride, 1));
        llvm::Value **sum = values.begin();
        for (llvm::Value *row : rows) {
          const Lanes scalar =
              load(f_.offset(row, offset), usesDot_ ? DType::U32 : tile_.left, 0).spread(lanes_);
          for (const Lanes &vector : vectors)
            *sum = addProduct(*sum, scalar, vector), ++sum;
        }
      }
      right = f_.offset(right, rightStride);
      prefetch = f_.offset(prefetch, stepStride);
      return values;
    };
    carried =
        f_.loop(f_.integer(0), integer(offsetof(TileArguments, depth)), 1, carried, writeStep);
    carried.pop_back_n(2);
    return carried;
  }

  const Tile &tile_;
  FunctionWriter &f_;
  llvm::Value *arguments_;
  DType sumType_;
  bool usesDot_;
  int lanes_;
  llvm::Type *vectorType_;
};

} // namespace

void generate(const Tile &tile, const Machine &machine, const std::string &name,
              llvm::Module &module) {
  FunctionWriter f(module, name, 1);
  TileWriter(tile, machine, f, f.argument(0)).write();
}

Values multiplyTile(const Tile &tile, const Machine &machine, FunctionWriter &f,
                    llvm::Value *arguments) {
  return TileWriter(tile, machine, f, arguments).multiply();
}

} // namespace tilewright::host
