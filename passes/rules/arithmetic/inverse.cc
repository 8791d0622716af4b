// Negations and reciprocals that their user can do without.
#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// Sound: Neg and Not are their own inverses.
bool CancelNegations(Rewriter& rewriter, Node& node) {
  const Node* inner = ProducerOf(node.input(0), node.op->name);
  return inner != nullptr && inner->input(0) != nullptr && rewriter.Replace(node, inner->input(0));
}

// Sound: a - b is defined as a + (-b).
bool AbsorbNeg(Rewriter& rewriter, Node& node) {
  const bool adds = node.Is("Add");
  for (const auto& [kept, negated] : EitherOrder(node)) {
    const Node* neg = PrivateProducerOf(negated, "Neg");
    if (neg == nullptr || neg->input(0) == nullptr || (!adds && kept != node.input(0))) continue;
    return rewriter.Replace(node,
                            NamedAfter(node, rewriter.Emit(adds ? "Sub" : "Add", {kept, neg->input(0)})));
  }
  return false;
}

// Sound: the opposite condition picks the other operand.
bool AbsorbNotIntoWhere(Rewriter& rewriter, Node& node) {
  const Node* negation = ProducerOf(node.input(0), "Not");
  if (negation == nullptr || negation->input(0) == nullptr) return false;
  return rewriter.Replace(node, rewriter.EmitLike(node, {negation->input(0), node.input(2), node.input(1)}));
}

// Sound: integers have no NaN, so exactly one of a < b and a >= b holds.
bool AbsorbNotIntoComparison(Rewriter& rewriter, Node& node) {
  constexpr std::pair<std::string_view, std::string_view> kOpposites[] = {{"Less", "GreaterOrEqual"},
                                                                          {"Greater", "LessOrEqual"},
                                                                          {"LessOrEqual", "Greater"},
                                                                          {"GreaterOrEqual", "Less"}};
  for (const auto& [op, opposite] : kOpposites) {
    const Node* comparison = PrivateProducerOf(node.input(0), op);
    if (comparison == nullptr || comparison->input(0) == nullptr ||
        !IsInteger(comparison->input(0)->fact.dtype))
      continue;
    return rewriter.Replace(node, rewriter.Emit(opposite, comparison->inputs()));
  }
  return false;
}

// The y of a value that is 1 / y and has one use, or null.
Value* DenominatorOf(const Value* value) {
  if (const Node* reciprocal = PrivateProducerOf(value, "Reciprocal")) return reciprocal->input(0);
  const Node* div = PrivateProducerOf(value, "Div");
  if (div == nullptr || div->input(1) == nullptr || ScalarOf(div->input(0)) != 1.0) return nullptr;
  return HasShapeOfOperand(*div, 1) ? div->input(1) : nullptr;
}

// Sound: x * (1 / y) is x / y, rounded once more.
bool DivideInstead(Rewriter& rewriter, Node& node) {
  if (!IsFloat(node.output()->fact.dtype)) return false;
  for (const auto& [numerator, factor] : EitherOrder(node)) {
    Value* denominator = DenominatorOf(factor);
    if (denominator == nullptr) continue;
    return rewriter.Replace(node, NamedAfter(node, rewriter.Emit("Div", {numerator, denominator})));
  }
  return false;
}

}  // namespace

void AddInverseRules(Pipeline& pipeline) {
  constexpr std::string_view kName = "absorb-negation";
  constexpr std::string_view kSummary = "Removes a Neg or Not that cancels, or that its user can do itself";
  pipeline.rules.push_back({.name = kName,
                            .summary = kSummary,
                            .roots = {"Neg", "Not"},
                            .apply = CancelNegations,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = kName,
                            .summary = kSummary,
                            .roots = {"Add", "Sub"},
                            .apply = AbsorbNeg,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = kName,
                            .summary = kSummary,
                            .roots = {"Where"},
                            .apply = AbsorbNotIntoWhere,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = kName,
                            .summary = kSummary,
                            .roots = {"Not"},
                            .apply = AbsorbNotIntoComparison,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = "divide-for-reciprocal",
                            .summary = "Turns a product with a reciprocal into a Div",
                            .roots = {"Mul"},
                            .apply = DivideInstead,
                            .numerics = Numerics::kRounds});
}

}  // namespace onnxfold
