// A scale and a shift for each channel, taken into the weights of the layer before or after.
#include <algorithm>
#include <cmath>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/rules/absorb/layer.h"
#include "passes/rules/operands.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// In place of an axis, for numbers that are the same in every channel.
constexpr int kEveryAxis = -1;

// The axis of a view's or Transpose's input that is `axis` of its result.
std::optional<int> AxisBefore(const Node& node, int axis) {
  if (node.Is("Transpose")) {
    const std::optional<Ints> perm = PermutationOf(node);
    if (!perm) return std::nullopt;
    return axis == kEveryAxis ? axis : static_cast<int>((*perm)[axis]);
  }
  if (!IsView(&node)) return std::nullopt;
  if (axis == kEveryAxis) return axis;
  return SameAxisInView(node.output()->fact.dims, axis, node.input(0)->fact.dims);
}

// A layer, and the layout nodes from its result to the affine op, the last one first.
struct PathToLayer {
  const Node* layer;
  std::vector<const Node*> moves;
};

std::optional<PathToLayer> FindLayer(const Value* value, int axis) {
  constexpr size_t kMostMoves = 3;
  std::vector<const Node*> moves;
  while (HasOneUse(value) && value->fact.has_shape() && moves.size() <= kMostMoves) {
    const Node* node = AnyProducerOf(value);
    if (node == nullptr) break;
    if (const std::optional<int> channels = ChannelAxisOf(*node)) {
      if (axis != kEveryAxis && axis != *channels) break;
      return PathToLayer{node, std::move(moves)};
    }
    const std::optional<int> before = AxisBefore(*node, axis);
    if (!before) break;
    axis = *before;
    moves.push_back(node);
    value = node->input(0);
  }
  return std::nullopt;
}

bool AbsorbAlong(Rewriter& rewriter, Node& node, const PathToLayer& path, const Affine& affine) {
  Value* value = EmitLayerWithAffine(rewriter, *path.layer, affine);
  if (value == nullptr) return false;
  for (size_t i = path.moves.size(); i-- > 0;) {
    const Node& move = *path.moves[i];
    std::vector<Value*> inputs(move.inputs().begin(), move.inputs().end());
    inputs[0] = value;
    value = rewriter.EmitLike(move, inputs);
  }
  return rewriter.Replace(node, value);
}

// The one axis of `data` along which a constant that broadcasts into it varies.
std::optional<int> VaryingAxis(const Fact& constant, const Fact& data) {
  if (!data.has_shape() || !BroadcastsInto(constant.dims, data.dims)) return std::nullopt;
  int axis = kEveryAxis;
  for (int i = 0; i < constant.rank(); ++i) {
    if (constant.dims[i] == Expr(1)) continue;
    if (axis != kEveryAxis) return std::nullopt;
    axis = i + data.rank() - constant.rank();
  }
  return axis;
}

// A node that is an Affine of `data` along an axis.
struct AffineStep {
  Value* data;
  int axis;
};

std::optional<AffineStep> AffineStepOf(const Node& node) {
  if (node.Is("BatchNormalization")) {
    const Fact& data = node.input(0)->fact;
    if (node.outputs().size() != 1 || IntOf(node, "training_mode", 0) != 0 ||
        IntOf(node, "spatial", 1) != 1 || !data.has_shape() || data.rank() < 2 || node.inputs().size() != 5) {
      return std::nullopt;
    }
    const auto is_known = [&](const Value* operand) {
      return operand != nullptr && operand->fact.constant && IsFloat(operand->fact.dtype) &&
             operand->fact.dims == Exprs{data.dims[1]};
    };
    if (!std::ranges::all_of(node.inputs().subspan(1), is_known)) return std::nullopt;
    return AffineStep{node.input(0), 1};
  }
  const bool commutes = IsAnyOf(node, {"Add", "Mul"});
  for (const auto& [data, constant] : EitherOrder(node)) {
    if (!constant->is_constant() || !IsFloat(constant->fact.dtype) || (!commutes && data != node.input(0)))
      continue;
    if (const std::optional<int> axis = VaryingAxis(constant->fact, data->fact))
      return AffineStep{data, *axis};
  }
  return std::nullopt;
}

Affine NumbersOf(const Node& node, const AffineStep& step) {
  const auto read = [&](size_t i) { return ReadReals(node.input(i)->fact.constant); };
  Affine affine;
  if (!node.Is("BatchNormalization")) {
    std::vector<double> numbers = read(step.data == node.input(0) ? 1 : 0);
    for (double& number : numbers) number = node.Is("Sub") ? -number : node.Is("Div") ? 1 / number : number;
    (IsAnyOf(node, {"Add", "Sub"}) ? affine.shift : affine.scale) = std::move(numbers);
    return affine;
  }
  const std::vector<double> gain = read(1), offset = read(2), mean = read(3), variance = read(4);
  for (size_t i = 0; i < gain.size(); ++i) {
    affine.scale.push_back(gain[i] / std::sqrt(variance[i] + FloatOf(node, "epsilon", 1e-5F)));
    affine.shift.push_back(offset[i] - mean[i] * affine.scale[i]);
  }
  return affine;
}

// Sound: the layer is linear in its weight and its bias, channel by channel. At inference, BatchNormalization
// is a scale and a shift for each channel.
bool AbsorbIntoLayerBefore(Rewriter& rewriter, Node& node) {
  const std::optional<AffineStep> step = AffineStepOf(node);
  const std::optional<PathToLayer> path = step ? FindLayer(step->data, step->axis) : std::nullopt;
  return path && AbsorbAlong(rewriter, node, *path, NumbersOf(node, *step));
}

// Subtracted after the layer's sum, a mean that is large beside the spread would cancel its leading digits.
bool HasModestMean(const Node& norm) {
  const double most_spreads = norm.output()->fact.dtype == DType::kFloat16 ? 2 : 16;
  const std::vector<double> mean = ReadReals(norm.input(3)->fact.constant);
  const std::vector<double> variance = ReadReals(norm.input(4)->fact.constant);
  return std::ranges::equal(mean, variance,
                            [&](double m, double v) { return std::abs(m) <= most_spreads * std::sqrt(v); });
}

// Runtimes fuse the formulas of Gelu and RMSNormalization, whose last factor this may be.
bool MayEndFormula(const AffineStep& step, const Node& layer) {
  const Node* before = AnyProducerOf(step.data);
  if (before == nullptr) return false;
  return step.axis == kEveryAxis ? before->Is("Mul")
                                 : !layer.Is("Conv") && IsAnyOf(*before, {"Mul", "Div", "Cast"});
}

// Sound: the layer is linear in its input. Its padding is not shifted, so it must have none to take a shift.
bool AbsorbIntoLayerAfter(Rewriter& rewriter, Node& node) {
  const Node* layer = SoleUserOf(node.output());
  const std::optional<int> axis = layer != nullptr ? InputChannelAxisOf(*layer) : std::nullopt;
  const std::optional<AffineStep> step =
      axis && layer->input(0) == node.output() ? AffineStepOf(node) : std::nullopt;
  if (!step || (step->axis != kEveryAxis && step->axis != *axis)) return false;
  if (node.Is("BatchNormalization") ? !HasModestMean(node) : MayEndFormula(*step, *layer)) return false;
  rewriter.SetPosition(node.output()->uses[0].node);
  return rewriter.Replace(layer->output(),
                          EmitLayerAfterAffine(rewriter, *layer, step->data, NumbersOf(node, *step)));
}

}  // namespace

void AddAffineRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "absorb-batchnorm",
                            .summary = "Takes a BatchNormalization into the weights of the layer before it",
                            .roots = {"BatchNormalization"},
                            .apply = AbsorbIntoLayerBefore,
                            .numerics = Numerics::kRounds});
  pipeline.rules.push_back(
      {.name = "absorb-scale-shift",
       .summary = "Takes a constant factor or addend for each channel into the layer before it",
       .roots = {"Add", "Sub", "Mul", "Div"},
       .apply = AbsorbIntoLayerBefore,
       .numerics = Numerics::kRounds});
  pipeline.rules.push_back(
      {.name = "absorb-input-scale",
       .summary = "Takes a BatchNormalization or a constant factor into the layer after it",
       .roots = {"BatchNormalization", "Mul", "Div"},
       .apply = AbsorbIntoLayerAfter,
       .numerics = Numerics::kRounds,
       .late = true});  // The layer before it, and any formula that it ends, come first.
}

}  // namespace onnxfold
