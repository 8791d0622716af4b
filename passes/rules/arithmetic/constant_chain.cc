// Two steps in a row that each add, or each multiply by, a constant.
#include <algorithm>
#include <cmath>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// The constants are read in full, so weights are left alone.
constexpr int64_t kLargestChainConstant = int64_t{1} << 20;

// `operand` with `constant` added, subtracted, multiplied or divided.
struct ConstantStep {
  Value* operand;
  Value* constant;
  bool inverted;  // Sub or Div.
};

std::optional<ConstantStep> ConstantStepOf(const Node* node, bool additive) {
  if (node == nullptr || node->input(0) == nullptr || node->input(1) == nullptr) return std::nullopt;
  const bool inverted = node->Is(additive ? "Sub" : "Div");
  if (!inverted && !node->Is(additive ? "Add" : "Mul")) return std::nullopt;
  for (const auto& [operand, constant] : EitherOrder(*node)) {
    if (constant->is_constant() && constant->fact.constant.count() <= kLargestChainConstant) {
      return ConstantStep{operand, constant, inverted};
    }
    if (inverted) break;
  }
  return std::nullopt;
}

// Far apart, the constants are there for their rounding: a small one after a large one guards against 0,
// as in (x - 1) + 1e-10, and two large ones that cancel round x to a whole number.
bool AddendsAreAlike(const Tensor& first, const Tensor& second, const Tensor& sum) {
  const double earlier = LargestMagnitude(ReadReals(first));
  const double total = LargestMagnitude(ReadReals(sum));
  return std::isfinite(total) && earlier <= 256 * LargestMagnitude(ReadReals(second)) &&
         earlier <= 16 * std::max(total, 1.0);
}

// The same for each element: one large element must not hide a small one.
bool EachPairMerges(Rewriter& rewriter, const Tensor& first, const Tensor& second, const Tensor& sum,
                    double sign) {
  const auto stretched = [&](const Tensor& tensor) {
    if (tensor.count() == sum.count()) return tensor;
    return rewriter.evaluator().Compute("Expand", std::array{tensor, Tensor::Vector(sum.dims())});
  };
  const Tensor earlier = stretched(first);
  const Tensor later = stretched(second);
  return earlier && later &&
         std::ranges::equal(ReadReals(earlier), ReadReals(later),
                            [&](double a, double b) { return AddendsMerge(a, sign * b); });
}

// Extreme factors may overflow or underflow in one order and not in the other.
bool IsModerate(const Tensor& factor) {
  return std::ranges::all_of(ReadReals(factor), [](double value) {
    return std::abs(value) >= 0x1p-24 && std::abs(value) <= 0x1p24;
  });
}

Tensor Computed(const Tensor& tensor) {
  return tensor && tensor.is_deferred() ? Tensor::Owned(tensor.dtype(), tensor.dims(), tensor.Read())
                                        : tensor;
}

// Sound: both ops are associative, for integers exactly and for floats up to rounding.
bool MergeConstantSteps(Rewriter& rewriter, Node& node) {
  const bool additive = IsAnyOf(node, {"Add", "Sub"});
  const std::optional<ConstantStep> second = ConstantStepOf(&node, additive);
  if (!second || !HasOneUse(second->operand)) return false;
  const std::optional<ConstantStep> first = ConstantStepOf(AnyProducerOf(second->operand), additive);
  if (!first) return false;
  const DType type = second->constant->fact.dtype;
  const bool real = type == DType::kFloat || type == DType::kDouble;
  if (!real && (!IsInteger(type) || (!additive && (first->inverted || second->inverted)))) return false;
  if (real) rewriter.Weaken(Numerics::kRounds);
  const std::array constants = {first->constant->fact.constant, second->constant->fact.constant};
  if (!BroadcastsInto(first->constant->fact.dims, second->constant->fact.dims) &&
      !BroadcastsInto(second->constant->fact.dims, first->constant->fact.dims)) {
    return false;
  }

  const std::string_view forward = additive ? "Add" : "Mul";
  const std::string_view backward = additive ? "Sub" : "Div";
  const std::string_view merge = first->inverted == second->inverted ? forward : backward;
  const Tensor merged = rewriter.evaluator().Compute(merge, constants);
  if (!merged || (real && !additive && !std::ranges::all_of(constants, IsModerate))) return false;
  if (real && additive) {
    // Each is read several times, and a recipe would run at each.
    const std::array read = {Computed(constants[0]), Computed(constants[1])};
    const Tensor sum = Computed(rewriter.evaluator().Compute(merge, read));
    if (!sum || !AddendsAreAlike(read[0], read[1], sum) ||
        !EachPairMerges(rewriter, read[0], read[1], sum, merge == forward ? 1 : -1)) {
      return false;
    }
  }
  Value* result =
      rewriter.Emit(first->inverted ? backward : forward, {first->operand, rewriter.Constant(merged)});
  return rewriter.Replace(node, NamedAfter(node, result));
}

}  // namespace

void AddConstantChainRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "merge-constant-steps",
                            .summary = "Merges two additions, or two multiplications, of constants",
                            .roots = {"Add", "Sub", "Mul", "Div"},
                            .apply = MergeConstantSteps,
                            .numerics = Numerics::kExact});
}

}  // namespace onnxfold
