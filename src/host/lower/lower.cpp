#include "host/lower/lower.h"

#include "dialect/module.h"
#include "dialect/source.h"
#include "dialect/ttnn/builder.h"
#include "host/lower/stages.h"

namespace tilewright::host {
namespace {

/// Reads each op's attributes, and leaves its meaning to `StageBuilder`.
class Lowering {
public:
  explicit Lowering(Program &program)
      : plan_(program.plan), stages_(program), pool_(program.pool) {}

  void lowerFunction(mlir::func::FuncOp function) {
    atPlaceOf(function, [&] {
      for (const mlir::BlockArgument argument : function.getArguments()) {
        const bool frozen =
            function.getArgAttr(argument.getArgNumber(), frozenAttribute) != nullptr;
        lowerArgument(argument, frozen);
      }
    });
    for (mlir::Operation &op : function.front()) {
      stages_.origin = mlir::isa<mlir::func::ReturnOp>(op) ? -1 : originOf(&op);
      stages_.place = placeOf(&op);
      atPlaceOf(&op, [&] {
        const StageId result = dispatch(&op);
        if (op.getNumResults() == 1)
          values_[op.getResult(0)] = result;
      });
    }
  }

private:
  /// The ops that came from one place in the source share an origin.
  int originOf(mlir::Operation *op) {
    const auto [entry, isNew] = origins_.try_emplace(op->getLoc(), plan_.origins.size());
    if (isNew)
      plan_.origins.emplace_back();
    Origin &origin = plan_.origins[entry->second];
    const bool computes =
        !mlir::isa<ttnn::ConstantOp, ttnn::FullOp, ttnn::ReshapeOp, ttnn::PermuteOp, ttnn::RepeatOp,
                   ttnn::SliceStaticOp, ttnn::ToLayoutOp, stablehlo::ReverseOp>(op);
    if (isNew || (computes && !origin.computes)) {
      const SourceOp source = sourceOf(op);
      origin = {source.shortName(), message(source), computes};
    }
    return entry->second;
  }

  StageId of(mlir::Value value) { return values_.at(value); }
  Expr scalar(mlir::Value value) { return stages_.load(of(value), {}); }
  static Buffer bufferFor(Buffer::Kind kind, size_t index, const TensorType &type) {
    return {kind, static_cast<int>(index), type.bytes()};
  }

  void lowerArgument(mlir::Value argument, bool frozen) {
    const TensorType type = typeOf(argument);
    require(!frozen || type.bytes().isConstant(), "a frozen argument must be static, got ", type);
    std::vector<TensorType> &list = frozen ? plan_.weights : plan_.inputs;
    values_[argument] =
        stages_.add({.type = type,
                     .place = bufferFor(frozen ? Buffer::Kind::Weight : Buffer::Kind::Input,
                                        list.size(), type)});
    list.push_back(type);
  }

  StageId dispatch(mlir::Operation *op) {
    if (const ElementwiseRow *row = findRow(op))
      return lowerElementwise(op, *row);
    return llvm::TypeSwitch<mlir::Operation *, StageId>(op)
        .Case<ttnn::ConstantOp, ttnn::FullOp, ttnn::ArangeOp, ttnn::ReshapeOp, ttnn::PermuteOp,
              ttnn::RepeatOp, ttnn::SliceStaticOp, ttnn::ConcatOp, ttnn::PadOp, ttnn::EmbeddingOp,
              ttnn::ToLayoutOp, ttnn::MatmulOp, ttnn::Conv2dOp, ttnn::ConvTranspose2dOp,
              ttnn::CumsumOp, ttnn::MaxPool2dOp, stablehlo::ReverseOp, stablehlo::PadOp,
              stablehlo::DynamicSliceOp, stablehlo::DynamicUpdateSliceOp, stablehlo::GatherOp,
              stablehlo::ScatterOp, stablehlo::SortOp, stablehlo::ConvolutionOp,
              stablehlo::ReduceOp, stablehlo::ReduceWindowOp, stablehlo::CustomCallOp,
              mlir::func::ReturnOp>([&](auto typed) { return lower(typed); })
        .Case([&](ttnn::SumOp) { return lowerReduction(op, Opcode::Add); })
        .Case([&](ttnn::MaxOp) { return lowerReduction(op, Opcode::Maximum); })
        .Case([&](ttnn::MinOp) { return lowerReduction(op, Opcode::Minimum); })
        .Default([](mlir::Operation *) -> StageId { throw Error("this op is not supported"); });
  }

  StageId lowerElementwise(mlir::Operation *op, const ElementwiseRow &row) {
    const TensorType type = typeOf(op->getResult(0));
    return stages_.define(type.shape, [&](const Shape &index) {
      const auto operands = llvm::map_to_vector(op->getOperands(), [&](mlir::Value value) {
        return stages_.loadBroadcast(of(value), index);
      });
      return row.result == ElementwiseRow::Result::Free
                 ? pool_.convert(operands[0], type.dtype, row.opcode)
                 : pool_.apply(row.opcode, operands);
    });
  }

  Expr constantOf(mlir::Attribute value, DType dtype) {
    if (auto real = mlir::dyn_cast<mlir::FloatAttr>(value))
      return pool_.convert(pool_.real(dtypeOf(real.getType()), real.getValueAsDouble()), dtype);
    auto integer = mlir::cast<mlir::IntegerAttr>(value);
    return pool_.convert(
        pool_.integer(dtypeOf(integer.getType()), integer.getValue().getSExtValue()), dtype);
  }

  StageId filled(const TensorType &type, mlir::Attribute value) {
    return stages_.define(type.shape, [&](const Shape &) { return constantOf(value, type.dtype); });
  }

  StageId lower(ttnn::FullOp op) { return filled(typeOf(op.getResult()), op.getFillValue()); }

  StageId lower(ttnn::ConstantOp op) {
    const TensorType type = typeOf(op.getResult());
    auto dense = mlir::cast<mlir::DenseElementsAttr>(op.getValue());
    if (dense.isSplat())
      return filled(type, dense.getSplatValue<mlir::Attribute>());
    const Buffer place = bufferFor(Buffer::Kind::Literal, plan_.literals.size(), type);
    std::vector<std::byte> &bytes = plan_.literals.emplace_back();
    if (type.dtype == DType::Bool)
      for (const bool bit : dense.getValues<bool>())
        bytes.push_back(static_cast<std::byte>(bit));
    else
      llvm::append_range(bytes, std::as_bytes(std::span(dense.getRawData())));
    return stages_.add({.type = type, .place = place});
  }

  StageId lower(ttnn::ArangeOp op) {
    const TensorType type = typeOf(op.getResult());
    return stages_.define(type.shape, [&](const Shape &index) {
      return pool_.convert(
          pool_.index(index[0] * op.getStepAttr().getInt() + op.getStartAttr().getInt()),
          type.dtype);
    });
  }

  StageId lower(ttnn::ToLayoutOp op) { return of(op.getInput()); }
  StageId lower(ttnn::ReshapeOp op) { return stages_.reshape(of(op.getInput()), shapeOf(op)); }
  StageId lower(ttnn::PermuteOp op) {
    return stages_.transpose(of(op.getInput()), op.getPermutation());
  }
  StageId lower(ttnn::RepeatOp op) { return stages_.repeat(of(op.getInput()), shapeOf(op)); }
  StageId lower(stablehlo::ReverseOp op) {
    return stages_.reverse(of(op.getInput()), op.getDimensions());
  }

  StageId lower(ttnn::SliceStaticOp op) {
    return stages_.slice(of(op.getInput()), readSizes(op, "begins"), readIntegers(op, "step"),
                         shapeOf(op));
  }

  StageId lower(ttnn::ConcatOp op) {
    std::vector<StageId> parts;
    for (const mlir::Value input : op.getInputs())
      parts.push_back(of(input));
    return stages_.concatenate(parts, op.getDim(), shapeOf(op));
  }

  StageId lower(ttnn::PadOp op) {
    const auto [low, high] = op.edges();
    return stages_.pad(of(op.getInput()),
                       constantOf(op.getValueAttr(), typeOf(op.getResult()).dtype), low, high,
                       Axes(low.size()));
  }

  StageId lower(stablehlo::PadOp op) {
    return stages_.pad(of(op.getInput()), scalar(op.getPaddingValue()),
                       readSizes(op, "edge_padding_low"), readSizes(op, "edge_padding_high"),
                       op.getInteriorPadding());
  }

  llvm::SmallVector<Expr> scalars(mlir::ValueRange values) {
    return llvm::map_to_vector(values, [&](mlir::Value value) { return scalar(value); });
  }

  StageId lower(ttnn::EmbeddingOp op) {
    const Shape shape = shapeOf(op);
    return stages_.define(shape, [&](const Shape &index) {
      const Expr row = stages_.load(of(op.getInput()), {index.begin(), index.end() - 1});
      return stages_.loadPast(of(op.getWeight()), {1, shape.back()}, {row, nullptr},
                              {0, index.back()});
    });
  }

  StageId lower(stablehlo::DynamicSliceOp op) {
    return stages_.define(shapeOf(op), [&](const Shape &index) {
      return stages_.loadPast(of(op.getInput()), shapeOf(op), scalars(op.getStartIndices()), index);
    });
  }

  StageId lower(stablehlo::DynamicUpdateSliceOp op) {
    const StageId x = of(op.getInput());
    const Shape sizes = shapeOf(op.getUpdate());
    return stages_.define(shapeOf(op), [&](const Shape &index) {
      return stages_.withStarts(x, sizes, scalars(op.getStartIndices()), [&](const Shape &starts) {
        Shape within, conditions;
        for (auto [coordinate, start, size] : llvm::zip(index, starts, sizes)) {
          within.push_back(coordinate - start);
          conditions.insert(conditions.end(), {within.back(), size - 1 - within.back()});
        }
        return pool_.guard(conditions, stages_.load(of(op.getUpdate()), within),
                           stages_.load(x, index));
      });
    });
  }

  StageId lower(stablehlo::GatherOp op) {
    return stages_.gather(of(op.getInput()), of(op.getStartIndices()), op.getDimensionNumbers(),
                          readSizes(op, "slice_sizes"), shapeOf(op));
  }

  StageId lower(stablehlo::ScatterOp op) {
    return stages_.scatter(of(op.getInput()), of(op.getScatterIndices()), op.gatherNumbers(),
                           of(op.getUpdates()), op.combiner());
  }

  StageId lower(stablehlo::SortOp op) { return stages_.sort(of(op.getInput()), op.axis()); }

  StageId lower(ttnn::MatmulOp op) {
    auto operand = [&](mlir::Value value, bool transposed) {
      Axes order = axisRange(typeOf(value).rank());
      std::swap(order.end()[-1], order.end()[-2]);
      return transposed ? stages_.transpose(of(value), order) : of(value);
    };
    const StageId a = operand(op.getA(), op.getTransposeA());
    return stages_.matmul(a, operand(op.getB(), op.getTransposeB()), typeOf(op.getResult()).dtype);
  }

  template <typename Convolution> StageId convolve(Convolution op, StageId kernel) {
    const ttnn::Image image = ttnn::imageOf(op);
    const StageId result =
        stages_.convolve(stages_.reshape(of(op.getInput()), image.input), kernel, image.windows,
                         op.getGroups(), typeOf(op.getResult()).dtype);
    return stages_.reshape(result, shapeOf(op));
  }

  StageId lower(ttnn::Conv2dOp op) { return convolve(op, of(op.getWeight())); }

  StageId lower(ttnn::ConvTranspose2dOp op) {
    const Shape weight = shapeOf(op.getWeight());
    const Size groups = op.getGroups(), inputs = weight[0] / groups;
    const Size &outputs = weight[1];
    const StageId kernel =
        stages_.define({outputs * groups, inputs, weight[2], weight[3]}, [&](const Shape &at) {
          return stages_.load(of(op.getWeight()),
                              {at[0] / outputs * inputs + at[1], at[0] % outputs,
                               weight[2] - 1 - at[2], weight[3] - 1 - at[3]});
        });
    return convolve(op, kernel);
  }

  StageId lower(stablehlo::ConvolutionOp op) {
    const stablehlo::ConvolutionDimensionsAttr numbers = op.getDimensionNumbers();
    const std::vector<Window> windows = op.windows();
    const DType dtype = typeOf(op.getResult()).dtype;
    const bool mixed = typeOf(op.getLhs()).dtype != typeOf(op.getRhs()).dtype;
    const Axes channelsLast = join(Axes{0}, axisRange(std::ssize(windows), 2), Axes{1});
    StageId image =
        stages_.transpose(of(op.getLhs()), pick(Axes(numbers.getInput()), channelsLast));

    // Groups of the batch are groups of features, once they lie side by side.
    const int64_t batchGroups = op.getBatchGroupCountAttr().getInt();
    Shape shape = stages_.shape(image);
    const Size batch = shape[0] = shape[0] / batchGroups, features = shape.back();
    shape.back() = features * batchGroups;
    image = stages_.define(shape, [&](Shape index) {
      index[0] = index[0] + index.back() / features * batch;
      index.back() = index.back() % features;
      const Expr pixel = stages_.load(image, index);
      return mixed ? pool_.convert(pixel, dtype) : pixel;
    });

    Axes reversed;
    for (auto [axis, flips] :
         llvm::enumerate(op.getWindowReversal().value_or(llvm::ArrayRef<bool>())))
      if (flips)
        reversed.push_back(static_cast<int64_t>(axis) + 2);
    const StageId kernel =
        stages_.reverse(stages_.transpose(of(op.getRhs()), numbers.getKernel()), reversed);
    const int64_t groups = batchGroups * op.getFeatureGroupCountAttr().getInt();
    return stages_.transpose(stages_.convolve(image, kernel, windows, groups, dtype),
                             inversePermutation(pick(Axes(numbers.getOutput()), channelsLast)));
  }

  StageId lowerReduction(mlir::Operation *op, Opcode combiner) {
    return stages_.reshape(stages_.reduce(of(op->getOperand(0)), combiner, ttnn::reducedAxes(op)),
                           shapeOf(op->getResult(0)));
  }

  StageId lower(ttnn::CumsumOp op) {
    return stages_.scan(of(op.getInput()), Opcode::Add, op.getDim());
  }

  StageId lower(ttnn::MaxPool2dOp op) {
    const ttnn::Image image = ttnn::imageOf(op);
    const StageId pooled =
        stages_.reduceWindow(stages_.reshape(of(op.getInput()), image.input), Opcode::Maximum,
                             {Window{}, image.windows[0], image.windows[1], Window{}});
    return stages_.reshape(pooled, shapeOf(op));
  }

  StageId lower(stablehlo::ReduceOp op) {
    const DType dtype = typeOf(op.getResult()).dtype;
    return stages_.reduce(stages_.convert(of(op.getInput()), dtype),
                          stablehlo::combinerOf(op.getBody()), op.getDimensions(),
                          pool_.convert(scalar(op.getInitValue()), dtype));
  }

  StageId lower(stablehlo::ReduceWindowOp op) {
    const DType dtype = typeOf(op.getResult()).dtype;
    const StageId x = stages_.convert(of(op.getInput()), dtype);
    const Opcode combiner = stablehlo::combinerOf(op.getBody());
    if (const auto axis = stablehlo::prefixAxis(op); axis && ttnn::startsFromIdentity(op))
      return stages_.scan(x, combiner, *axis);
    return stages_.reduceWindow(x, combiner, op.windows(),
                                pool_.convert(scalar(op.getInitValue()), dtype));
  }

  StageId lower(stablehlo::CustomCallOp op) {
    if (op.getCallTargetName() == stablehlo::CustomCallOp::size)
      return stages_.define({},
                            [&](const Shape &) { return pool_.index(readSizes(op, "value")[0]); });
    const StageId flag = stages_.copy(of(op.getOperand(0)));
    auto isIndex = op->getAttrOfType<mlir::BoolAttr>("is_index");
    stages_[flag].check =
        CheckStep{flag, stages_.place + op->getAttrOfType<mlir::StringAttr>("message").str(),
                  isIndex && isIndex.getValue()};
    return flag;
  }

  StageId lower(mlir::func::ReturnOp op) {
    for (const mlir::Value value : op.getOperands()) {
      // A scatter works in the output itself, which may be where its operand lies. So does a join,
      // which is how a cache grows.
      const Stage &stage = stages_[of(value)];
      const bool isDirect = (stage.scatter || value.getDefiningOp<ttnn::ConcatOp>()) &&
                            !stage.place && !stage.constant;
      const StageId output = isDirect ? of(value) : stages_.copy(of(value));
      stages_[output].stored = stages_[output].rowMajor = true;
      stages_[output].constant = false; // Each run writes it.
      stages_[output].place = bufferFor(Buffer::Kind::Output, plan_.outputs.size(), typeOf(value));
      plan_.outputs.push_back(typeOf(value));
    }
    return -1;
  }

  Plan &plan_;
  StageBuilder stages_;
  Pool &pool_;
  llvm::DenseMap<mlir::Value, StageId> values_;
  llvm::DenseMap<mlir::Location, int> origins_;
};

} // namespace

void lowerToStages(mlir::ModuleOp module, Program &program) {
  Lowering(program).lowerFunction(entryFunction(module));
}

} // namespace tilewright::host
