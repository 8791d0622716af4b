// The gain and the bias of a normalisation that stays spelled out, taken into the MatMuls after it.
#include <algorithm>
#include <array>

#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// The other operand of an `op` node that alone reads `value`, if it is a constant for each position of the
// last axis.
Value* ConstantAfter(const Value* value, std::string_view op) {
  const Node* user = SoleUserOf(value);
  if (user == nullptr || !user->Is(op)) return nullptr;
  Value* other = user->input(user->input(0) == value ? 1 : 0);
  return other->is_constant() && HasRank(other, 1) && other->fact.dims[0] == value->fact.dims.back()
             ? other
             : nullptr;
}

// Sound: (x * gain + bias) W is x (gain W) + bias W, with the gain along the rows of W.
bool AbsorbNormWeights(Rewriter& rewriter, Node& node) {
  Value* normalised = node.output();
  const Node* root = ProducerOf(node.input(1), "Sqrt");
  if (root == nullptr || normalised->fact.dtype != DType::kFloat || !normalised->fact.has_shape() ||
      normalised->fact.rank() < 2) {
    return false;
  }
  const Value* gain = ConstantAfter(normalised, "Mul");
  if (gain == nullptr) return false;
  const Value* weighted = SoleUserOf(normalised)->output();
  const Value* bias = ConstantAfter(weighted, "Add");
  if (bias != nullptr) weighted = SoleUserOf(weighted)->output();
  // The op that is about to be made takes both, and leaves the other weights as they are.
  if (rewriter.settings().opset >= (bias != nullptr ? 17 : 23)) return false;
  const auto takes_them = [&](const Use& use) {
    const Node& user = *use.node;
    return user.checked && user.Is("MatMul") && use.index == 0 && user.graph() == node.graph() &&
           user.input(1)->is_constant() && HasRank(user.input(1), 2) &&
           (bias == nullptr || ConstantAfter(user.output(), "Add") != nullptr);
  };
  if (weighted->pinned || weighted->uses.size() > kFewUses ||
      !std::ranges::all_of(weighted->uses, takes_them))
    return false;

  Evaluator& evaluator = rewriter.evaluator();
  const auto compute = [&](std::string_view op, const Tensor& a, const Tensor& b) {
    return a && b ? evaluator.Compute(op, std::array{a, b}) : Tensor();
  };
  const auto in_place_of = [&](const Value* old, const Tensor& tensor) {
    return rewriter.Constant(tensor, old->name.empty() ? "" : Cat(old->name, "_fused"));
  };
  const Tensor by_row = gain->fact.constant.Reshaped(std::array{gain->fact.StaticCount(), int64_t{1}});
  for (const Use& use : std::vector(weighted->uses.begin(), weighted->uses.end())) {
    const Node& product = *use.node;
    const Tensor& weight = product.input(1)->fact.constant;
    const Tensor scaled = compute("Mul", weight, by_row);
    if (!scaled) return false;
    Node& last = bias != nullptr ? *SoleUserOf(product.output()) : *use.node;
    rewriter.SetPosition(&last);
    Value* result = rewriter.EmitLike(product, {normalised, in_place_of(product.input(1), scaled)});
    if (bias != nullptr) {
      const Value* old = ConstantAfter(product.output(), "Add");
      const Tensor shifted =
          compute("Add", old->fact.constant, compute("MatMul", bias->fact.constant, weight));
      if (!shifted) return false;
      result = rewriter.EmitLike(last, {result, in_place_of(old, shifted)});
    }
    rewriter.Replace(last, result);
  }
  return true;
}

}  // namespace

void AddNormWeightRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "absorb-norm-weights",
       .summary = "Takes the weights of a normalisation's formula into the MatMuls after it",
       .roots = {"Div"},
       .apply = AbsorbNormWeights,
       .numerics = Numerics::kRounds,
       .late = true});  // Only where no op takes the whole formula.
}

}  // namespace onnxfold
