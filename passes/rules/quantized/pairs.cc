// Makes quantised graphs smaller, and leaves each layer its quantising and dequantising nodes.
#include <array>
#include <vector>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/layout/arrangement.h"
#include "passes/rules/operands.h"
#include "passes/rules/quantized/parameters.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// Sound: quantising finds the integer again that was dequantised with the same parameters.
bool RemoveRequantize(Rewriter& rewriter, Node& node) {
  const Node* dequantize = AnyProducerOf(node.input(0));
  return dequantize != nullptr && dequantize->Has(kDequantizes) && HaveSameParameters(node, *dequantize) &&
         HasOrdinaryScales(*dequantize) && rewriter.Replace(node, dequantize->input(0));
}

bool IsViewOrTranspose(const Node* node) {
  return IsView(node) || (node != nullptr && node->Is("Transpose"));
}

// Sound: moved elements are still those that the earlier node dequantised, which this pair gives back as they
// are. The pairs at both ends of the run stay, for the layers next to it.
bool RemovePairBetweenMoves(Rewriter& rewriter, Node& node) {
  constexpr int kLongestRun = 8;
  const Node* quantize = AnyProducerOf(node.input(0));
  const Node* move = SoleUserOf(node.output());
  const Node* next = IsViewOrTranspose(move) ? SoleUserOf(move->output()) : nullptr;
  if (quantize == nullptr || !quantize->Has(kQuantizes) || next == nullptr || !next->Has(kQuantizes) ||
      !HasOneOrdinaryScale(node) || !HaveSameParameters(*quantize, node) ||
      !HaveSameParameters(*next, node)) {
    return false;
  }
  const Node* first = AnyProducerOf(quantize->input(0));
  for (int steps = 0; steps < kLongestRun && IsViewOrTranspose(first); ++steps)
    first = AnyProducerOf(first->input(0));
  return first != nullptr && first->Has(kDequantizes) && HasOneOrdinaryScale(*first) &&
         HaveSameParameters(*quantize, *first) && rewriter.Replace(node, quantize->input(0));
}

// A constant of the weight's rank, as the Transpose or the view `move` leaves it.
Value* MovedConstant(Rewriter& rewriter, const Node& move, const Value* constant) {
  if (!constant->is_constant()) return nullptr;
  const Tensor& tensor = constant->fact.constant;
  Tensor moved = move.Is("Transpose")
                     ? rewriter.evaluator().Compute("Transpose", std::array{tensor},
                                                    std::array{IntsAttribute("perm", *PermutationOf(move))})
                     : tensor.Reshaped(*move.output()->fact.StaticShape());
  return moved ? rewriter.Constant(std::move(moved), constant->name) : nullptr;
}

// The quantising or dequantising `node` on `data`, which is its operand after `move`.
Value* EmitAfterMove(Rewriter& rewriter, const Node& node, Value* data, const Node& move) {
  if (data == nullptr) return nullptr;
  std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
  inputs[0] = data;
  const Exprs& from = move.input(0)->fact.dims;
  const bool has_blocks = IntOf(node, "block_size", 0) != 0;
  const std::optional<int> axis = AxisIn(IntOf(node, "axis", 1), static_cast<int>(from.size()));
  if (!has_blocks && HasOneElement(node.input(1)) &&
      (HasRank(node.input(1), 0) || !axis || from[*axis] != Expr(1))) {
    return node.attribute("axis") == nullptr ? rewriter.EmitLike(node, inputs)
                                             : rewriter.EmitLike(node, inputs, {IntAttribute("axis", 0)});
  }
  if (!axis || (has_blocks && !move.Is("Transpose"))) return nullptr;
  const std::optional<int64_t> new_axis =
      move.Is("Transpose") ? std::optional(Inverse(*PermutationOf(move))[*axis])
                           : std::optional<int64_t>(SameAxisInView(from, *axis, move.output()->fact.dims));
  if (!new_axis) return nullptr;
  for (size_t i = 1; has_blocks && i < inputs.size(); ++i) {
    if (inputs[i] != nullptr && (inputs[i] = MovedConstant(rewriter, move, inputs[i])) == nullptr)
      return nullptr;
  }
  return rewriter.EmitLike(node, inputs, {IntAttribute("axis", *new_axis)});
}

// Sound: each element keeps its scale and its zero point, on the axis that theirs has become.
bool MoveIntoQuantizedWeight(Rewriter& rewriter, Node& node) {
  // A weight that others read would be stored twice.
  constexpr int64_t kLargestCopy = 4 << 10;
  const Node* dequantize = HasOneUse(node.input(0)) ? AnyProducerOf(node.input(0)) : nullptr;
  if (dequantize == nullptr || !dequantize->Has(kDequantizes) || !node.output()->fact.StaticShape() ||
      (node.Is("Transpose") ? !PermutationOf(node) : !IsView(&node))) {
    return false;
  }
  const Node* quantize = HasOneUse(dequantize->input(0)) ? AnyProducerOf(dequantize->input(0)) : nullptr;
  if (quantize != nullptr && !quantize->Has(kQuantizes)) return false;
  const Value* weight = (quantize != nullptr ? quantize : dequantize)->input(0);
  if (!weight->is_constant() || weight->fact.StaticCount() != node.output()->fact.StaticCount() ||
      (!HasOneUse(weight) && weight->fact.constant.file_bytes() > kLargestCopy)) {
    return false;
  }
  Value* value = MovedConstant(rewriter, node, weight);
  if (quantize != nullptr) value = EmitAfterMove(rewriter, *quantize, value, node);
  return rewriter.Replace(node, EmitAfterMove(rewriter, *dequantize, value, node));
}

}  // namespace

void AddQuantizedRules(Pipeline& pipeline) {
  constexpr std::string_view kName = "remove-requantize";
  constexpr std::string_view kSummary =
      "Removes the quantising of what was dequantised with the same parameters";
  pipeline.rules.push_back({kName, kSummary, {kQuantizes}, RemoveRequantize, Numerics::kExact});
  pipeline.rules.push_back({kName, kSummary, {kDequantizes}, RemovePairBetweenMoves, Numerics::kExact});
  pipeline.rules.push_back(
      {.name = "move-into-quantized-weight",
       .summary = "Applies a Transpose or a view of a dequantised weight to its integers",
       .roots = {kView, "Transpose"},
       .apply = MoveIntoQuantizedWeight,
       .numerics = Numerics::kExact});
}

}  // namespace onnxfold
