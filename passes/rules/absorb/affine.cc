// A scale and a shift for each channel, taken into the weights of the layer before.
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
  const std::span<const Expr> from = node.input(0)->fact.dims;
  const std::span<const Expr> to = node.output()->fact.dims;
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] == to[axis] && ProvenEqual(Product(from.subspan(i + 1)), Product(to.subspan(axis + 1))))
      return static_cast<int>(i);
  }
  return std::nullopt;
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

// Sound: the layer is linear in its weight and its bias, channel by channel.
bool AbsorbScaleOrShift(Rewriter& rewriter, Node& node) {
  const bool commutes = IsAnyOf(node, {"Add", "Mul"});
  for (const auto& [data, constant] : EitherOrder(node)) {
    if (!constant->is_constant() || !IsFloat(constant->fact.dtype) || (!commutes && data != node.input(0)))
      continue;
    const std::optional<int> axis = VaryingAxis(constant->fact, data->fact);
    const std::optional<PathToLayer> path = axis ? FindLayer(data, *axis) : std::nullopt;
    if (!path) continue;
    std::vector<double> numbers = ReadReals(constant->fact.constant);
    for (double& number : numbers) number = node.Is("Sub") ? -number : node.Is("Div") ? 1 / number : number;
    Affine affine;
    (IsAnyOf(node, {"Add", "Sub"}) ? affine.shift : affine.scale) = std::move(numbers);
    return AbsorbAlong(rewriter, node, *path, affine);
  }
  return false;
}

// Sound: at inference, BatchNormalization is a scale and a shift for each channel.
bool AbsorbBatchNorm(Rewriter& rewriter, Node& node) {
  const Fact& data = node.input(0)->fact;
  if (node.outputs().size() != 1 || IntOf(node, "training_mode", 0) != 0 || IntOf(node, "spatial", 1) != 1 ||
      !data.has_shape() || data.rank() < 2) {
    return false;
  }
  const std::optional<PathToLayer> path = FindLayer(node.input(0), 1);
  if (!path) return false;
  std::array<std::vector<double>, 4> operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Value* operand = node.input(i + 1);
    if (operand == nullptr || !operand->fact.constant || !IsFloat(operand->fact.dtype) ||
        operand->fact.dims != Exprs{data.dims[1]}) {
      return false;
    }
    operands[i] = ReadReals(operand->fact.constant);
  }
  const auto& [gain, offset, mean, variance] = operands;
  Affine affine;
  for (size_t i = 0; i < gain.size(); ++i) {
    affine.scale.push_back(gain[i] / std::sqrt(variance[i] + FloatOf(node, "epsilon", 1e-5F)));
    affine.shift.push_back(offset[i] - mean[i] * affine.scale[i]);
  }
  return AbsorbAlong(rewriter, node, *path, affine);
}

}  // namespace

void AddAffineRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "absorb-batchnorm",
                            .summary = "Takes a BatchNormalization into the weights of the layer before it",
                            .roots = {"BatchNormalization"},
                            .apply = AbsorbBatchNorm,
                            .numerics = Numerics::kRounds});
  pipeline.rules.push_back(
      {.name = "absorb-scale-shift",
       .summary = "Takes a constant factor or addend for each channel into the layer before it",
       .roots = {"Add", "Sub", "Mul", "Div"},
       .apply = AbsorbScaleOrShift,
       .numerics = Numerics::kRounds});
}

}  // namespace onnxfold
