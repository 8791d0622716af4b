#include "passes/rules/layout/permutable.h"

#include <algorithm>
#include <vector>

#include "passes/edit/match.h"
#include "passes/edit/shapes.h"
#include "passes/rules/layout/arrangement.h"
#include "passes/rules/layout/movable.h"
#include "passes/rules/layout/region.h"
#include "passes/rules/operands.h"

namespace onnxfold {
namespace {

bool IsSoftmaxLike(const Node& node) { return IsAnyOf(node, {"Softmax", "LogSoftmax", "Hardmax"}); }

// Before opset 13 these flatten their input at the axis.
bool FlattensAtAxis(const Node& node) { return IsSoftmaxLike(node) && node.op->version < 13; }

// Of an op that works along its attribute `axis`.
std::optional<int> WorkingAxis(const Node& node, int rank) {
  if (IsSoftmaxLike(node) || node.Is("LpNormalization"))
    return AxisIn(IntOf(node, "axis", FlattensAtAxis(node) ? 1 : -1), rank);
  if (!IsAnyOf(node, {"Concat", "Split", "Gather", "ArgMax", "ArgMin"})) return std::nullopt;
  return AxisIn(IntOf(node, "axis", 0), rank);
}

// One number for each axis of a Tile, or the one axis of a CumSum.
std::optional<Ints> SettingOf(const Node& node, size_t count) {
  std::optional<Ints> numbers = node.input(1) != nullptr ? node.input(1)->fact.IntConstants() : std::nullopt;
  return numbers && numbers->size() == count ? numbers : std::nullopt;
}

bool TakesOtherAxes(const Node& node, const Ints& perm) {
  const int rank = static_cast<int>(perm.size());
  if (node.Has(kPointwise)) return node.outputs().size() == 1 && !IsIntegerPower(node);
  if (node.Has(kReduces)) return !ReducedAxesOf(node).value_or(Ints()).empty();
  if (node.Is("Slice")) return RangesOf(node).has_value();
  if (node.Is("Pad")) return PadsOf(node).has_value();
  if (node.Is("Tile")) return SettingOf(node, perm.size()).has_value();
  if (node.Is("CumSum")) return SettingOf(node, 1) && AxisIn(SettingOf(node, 1)->front(), rank);
  if (node.Is("Gather") && !HasRank(node.input(1), 0) && !HasRank(node.input(1), 1)) return false;
  const std::optional<int> axis = WorkingAxis(node, rank);
  return axis && (!FlattensAtAxis(node) || (*axis == rank - 1 && perm.back() == *axis));
}

Value* EmitPermutedValue(Rewriter& rewriter, const Node& node, std::span<Value* const> inputs,
                         const Ints& perm) {
  const Ints new_axis = Inverse(perm);
  const int rank = static_cast<int>(perm.size());
  if (node.Has(kPointwise)) return rewriter.EmitLike(node, inputs);
  if (node.Has(kReduces)) {
    Ints axes = *ReducedAxesOf(node);
    for (int64_t& axis : axes) axis = new_axis[axis];
    std::ranges::sort(axes);
    return EmitReduceLike(rewriter, node, inputs[0], axes, IntOf(node, "keepdims", 1) != 0);
  }
  if (node.Is("Slice")) {
    std::vector<AxisRange> ranges = *RangesOf(node);
    for (AxisRange& range : ranges) range.axis = new_axis[range.axis];
    return NamedAfter(node, EmitRanges(rewriter, inputs[0], ranges));
  }
  if (node.Is("Pad")) {
    const Ints pads = *PadsOf(node);
    Ints moved = Permuted(std::span(pads).first(rank), perm);
    for (const int64_t axis : perm) moved.push_back(pads[axis + rank]);
    return EmitPadLike(rewriter, node, inputs[0], moved);
  }
  if (node.Is("Tile")) {
    const Ints repeats = *SettingOf(node, perm.size());
    return rewriter.EmitLike(node, {inputs[0], rewriter.IntVector(Permuted(repeats, perm))});
  }
  const Ints axis = {new_axis[*AxisIn(SettingOf(node, 1)->front(), rank)]};
  return rewriter.EmitLike(node, {inputs[0], rewriter.Constant(Tensor::FromInts(DType::kInt64, {}, axis))});
}

}  // namespace

std::span<Value* const> PermutedInputsOf(const Node& node) {
  return node.Has(kPointwise) || node.Is("Concat") || node.inputs().empty() ? DataInputsOf(node)
                                                                            : node.inputs().first(1);
}

std::optional<Numerics> NumericsWhenPermuted(const Node& node, const Ints& perm) {
  constexpr size_t kMostOperands = 32;
  const std::span<Value* const> operands = PermutedInputsOf(node);
  const auto is_operand = [&](const Value* value) {
    return HasRank(value, static_cast<int>(perm.size())) ||
           (value != nullptr && node.Has(kPointwise) && (value->is_constant() || HasOneElement(value)));
  };
  const auto is_result = [](const Value* value) {
    return value != nullptr && value->fact.has_shape() && !value->pinned && !IsShapeArithmetic(value);
  };
  if (!node.checked || node.pinned || operands.empty() || node.outputs().empty() ||
      std::max(operands.size(), node.outputs().size()) > kMostOperands ||
      !std::ranges::all_of(operands, is_operand) || !std::ranges::all_of(node.outputs(), is_result) ||
      (node.Has(kPointwise) && !HasRank(node.output(), static_cast<int>(perm.size()))) ||
      !TakesOtherAxes(node, perm)) {
    return std::nullopt;
  }
  if (node.Has(kPointwise)) return NumericsOfMove(node);
  if (node.Has(kMovesData) || !IsFloat(node.input(0)->fact.dtype)) return Numerics::kExact;
  // A runtime's loop, and with it the order in which it meets the elements, depends on the axis.
  return IsAnyOf(node, {"ReduceMax", "ReduceMin", "ArgMax", "ArgMin", "Hardmax"}) ? Numerics::kSpecialValues
                                                                                  : Numerics::kRounds;
}

Ints PermutationAfter(const Node& node, const Ints& perm) {
  const int rank = static_cast<int>(perm.size());
  if (node.output()->fact.rank() == rank) return perm;
  const Ints dropped = node.Has(kReduces) ? *ReducedAxesOf(node) : Ints{*WorkingAxis(node, rank)};
  Ints rest;
  for (const int64_t axis : perm) {
    const auto later = std::ranges::lower_bound(dropped, axis);
    if (later == dropped.end() || *later != axis) rest.push_back(axis - (later - dropped.begin()));
  }
  return rest;
}

Node* EmitPermuted(Rewriter& rewriter, const Node& node, std::span<Value* const> inputs, const Ints& perm) {
  const std::optional<int> axis = WorkingAxis(node, static_cast<int>(perm.size()));
  if (!axis) {
    const Value* value = EmitPermutedValue(rewriter, node, inputs, perm);
    return value != nullptr ? value->producer : nullptr;
  }
  std::vector<Attribute> attributes(node.attributes.begin(), node.attributes.end());
  std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "axis"; });
  attributes.push_back(IntAttribute("axis", Inverse(perm)[*axis]));
  Node* moved = rewriter.EmitNode(node.op, inputs, attributes, static_cast<int>(node.outputs().size()));
  NamedAfter(node, moved->output());
  return moved;
}

}  // namespace onnxfold
