// Ops that change nothing within the range of their operand.
#include <algorithm>

#include "kernels/ranges/range_rules.h"
#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// The numbers that the node gives back as they are, if they come as operand `i`.
std::optional<ValueRange> IdleRange(const Node& node, size_t i) {
  const DType type = node.output()->fact.dtype;
  if (IsAnyOf(node, {"Relu", "LeakyRelu", "Abs"})) return ValueRange{.least = 0};
  if (node.Is("Clip")) {
    const double widest = IsFloat(type) ? LargestFinite(type) : kInfinity;
    const auto bound = [&](size_t input, std::string_view name, double otherwise) {
      if (node.input(input) != nullptr) return RangeOf(node.input(input)->fact);
      const double number = node.attribute(name) != nullptr ? FloatOf(node, name, 0) : otherwise;
      return ValueRange{number, number, false};
    };
    const ValueRange lo = bound(1, "min", -widest);
    const ValueRange hi = bound(2, "max", widest);
    if (lo.may_be_nan || hi.may_be_nan) return std::nullopt;
    return ValueRange{lo.greatest, hi.least};
  }
  if (node.inputs().size() != 2 || node.input(1 - i) == nullptr || !HasShapeOfOperand(node, i)) {
    return std::nullopt;
  }
  const ValueRange other = RangeOf(node.input(1 - i)->fact);
  if (other.may_be_nan) return std::nullopt;
  if (node.Is("Mod")) return IsInteger(type) ? std::optional(ValueRange{0, other.least - 1}) : std::nullopt;
  return node.Is("Max") ? ValueRange{.least = other.greatest} : ValueRange{.greatest = other.least};
}

// A clamp after Sigmoid or Tanh may be there for a Log or an Acos that the last bit would turn into NaN.
bool OnlyFeedsSums(const Value& value) {
  return value.uses.size() <= kFewUses && std::ranges::all_of(value.uses, [](const Use& use) {
           const Graph& graph = *use.node->graph();
           return use.node->is_sink() ? graph.owner == nullptr && graph.function == nullptr
                                      : IsAnyOf(*use.node, {"MatMul", "Gemm", "Conv", "ConvTranspose"});
         });
}

// Sound: every element of the operand is one that the op gives back, as it does a NaN.
bool RemoveIdleOp(Rewriter& rewriter, Node& node) {
  const DType type = node.output()->fact.dtype;
  if (!IsInteger(type) && LargestFinite(type) == 0) return false;
  for (size_t i = 0; i < (IsAnyOf(node, {"Min", "Max"}) ? std::min<size_t>(node.inputs().size(), 2) : 1);
       ++i) {
    if (node.input(i) == nullptr || node.input(i)->fact.constant) continue;
    const ValueRange range = RangeOf(node.input(i)->fact);
    const std::optional<ValueRange> idle = IdleRange(node, i);
    // Two integers without a bound may be in either order.
    if (!idle || idle->least == kInfinity || idle->greatest == -kInfinity) continue;
    if (IsFloat(type)) rewriter.Weaken(Numerics::kSpecialValues);
    if (range.Within(idle->least, idle->greatest)) return rewriter.Replace(node, node.input(i));
    const double room = 1 + ApproximationError(type);
    if (type == DType::kFloat &&
        range.Within(std::min(idle->least, idle->least * room),
                     std::max(idle->greatest, idle->greatest * room)) &&
        OnlyFeedsSums(*node.output())) {
      rewriter.Weaken(Numerics::kRounds);
      return rewriter.Replace(node, node.input(i));
    }
  }
  return false;
}

// Whether the type holds each whole number of the range.
bool HoldsWholeNumbers(DType type, const ValueRange& range) {
  if (!IsPlainType(type) || range.magnitude() >= 0x1p53) return false;
  if (IsFloat(type)) return range.magnitude() <= 2 / Epsilon(type);
  const Interval all = IntegerRange(type);
  return range.Within(static_cast<double>(all.lo), static_cast<double>(all.hi));
}

// Sound: the type in between holds every number that the operand can have.
bool SkipCastWithinRange(Rewriter& rewriter, Node& node) {
  const Node* inner = ProducerOf(node.input(0), "Cast");
  if (inner == nullptr) return false;
  Value* source = inner->input(0);
  const DType type = node.output()->fact.dtype;
  const ValueRange range = RangeOf(source->fact);
  if (!IsIntegerOrBool(source->fact.dtype) || !HoldsWholeNumbers(inner->output()->fact.dtype, range) ||
      !HoldsWholeNumbers(type, range)) {
    return false;
  }
  if (source->fact.dtype == type) return rewriter.Replace(node, source);
  return HasOneUse(inner->output()) && rewriter.Replace(node, rewriter.EmitLike(node, {source}));
}

}  // namespace

void AddRangeRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "remove-idle-op",
       .summary = "Removes a clamp, Abs or Mod that changes nothing in its operand's range",
       .roots = {"Relu", "LeakyRelu", "Abs", "Clip", "Min", "Max", "Mod"},
       .apply = RemoveIdleOp,
       .numerics = Numerics::kExact});
  pipeline.rules.push_back(
      {.name = "skip-cast-in-range",
       .summary = "Skips a Cast of integers that loses nothing in their range, before another Cast",
       .roots = {"Cast"},
       .apply = SkipCastWithinRange,
       .numerics = Numerics::kExact});
}

}  // namespace onnxfold
