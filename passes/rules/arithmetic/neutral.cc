// Operands that decide a result, or leave it to the other operand.
#include <cmath>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// Whether the node gives its other operand back when operand `i` is `number`.
bool IsNeutral(const Node& node, size_t i, double number) {
  if (node.Is("Add")) return number == 0;
  if (node.Is("Sub")) return i == 1 && number == 0;
  if (IsAnyOf(node, {"Or", "Xor", "BitwiseOr", "BitwiseXor"})) return number == 0;
  if (IsAnyOf(node, {"Mul", "And"})) return number == 1;
  if (node.Is("Div")) return i == 1 && number == 1;
  // Runtimes take integer powers by way of double, which rounds large ones.
  if (node.Is("Pow")) return i == 1 && number == 1 && IsFloat(node.input(0)->fact.dtype);
  if (node.Is("Max")) return number == -INFINITY;
  return node.Is("Min") && number == INFINITY;
}

// Whether the result is `number` whatever the other operand is. A float times 0 may be NaN.
bool IsAbsorbing(const Node& node, double number) {
  if (node.Is("Or")) return number == 1;
  return number == 0 && IsAnyOf(node, {"And", "Mul", "BitwiseAnd"}) &&
         IsIntegerOrBool(node.output()->fact.dtype);
}

// The operand that gave `value` its shape, if `value` would die with its one use.
Value* FillShapeOf(const Value* value) {
  const Node* fill = PrivateProducerOf(value, "ConstantOfShape");
  return fill != nullptr ? fill->input(0) : nullptr;
}

// Sound: the operand is the op's neutral element, and broadcasting against it is needless or is kept.
bool RemoveNeutralOperand(Rewriter& rewriter, Node& node) {
  if (node.inputs().size() == 1) {
    return IsAnyOf(node, {"Min", "Max", "Sum", "Mean"}) && rewriter.Replace(node, node.input(0));
  }
  if (node.inputs().size() != 2 || node.input(0) == nullptr || node.input(1) == nullptr) return false;
  for (size_t i = 0; i < 2; ++i) {
    const std::optional<double> number = UniformNumber(node.input(i));
    if (!number) continue;
    if (IsAbsorbing(node, *number) && HasShapeOfOperand(node, i))
      return rewriter.Replace(node, node.input(i));
    if (!IsNeutral(node, i, *number)) continue;
    // Of the two zeros, only adding -0 keeps the sign of the other one.
    if (*number == 0 && IsFloat(node.input(i)->fact.dtype) && std::signbit(*number) != node.Is("Add")) {
      rewriter.Weaken(Numerics::kSpecialValues);
    }
    Value* other = node.input(1 - i);
    if (HasShapeOfOperand(node, 1 - i)) return rewriter.Replace(node, other);
    if (Value* shape = FillShapeOf(node.input(i))) {
      return rewriter.Replace(node, rewriter.Emit("Expand", {other, shape}));
    }
  }
  return false;
}

// Sound: every element comes from one operand, which has the result's shape.
bool ResolveWhere(Rewriter& rewriter, Node& node) {
  const std::optional<double> condition = UniformNumber(node.input(0));
  if (condition || node.input(1) == node.input(2)) {
    const size_t chosen = condition == 0.0 ? 2 : 1;
    return HasShapeOfOperand(node, chosen) && rewriter.Replace(node, node.input(chosen));
  }
  return node.output()->fact.dtype == DType::kBool && UniformNumber(node.input(1)) == 1.0 &&
         UniformNumber(node.input(2)) == 0.0 && HasShapeOfOperand(node, 0) &&
         rewriter.Replace(node, node.input(0));
}

// Sound: x and x, x or x, and the least or greatest of x and x are x, and these ops change nothing a second
// time.
bool RemoveRepetition(Rewriter& rewriter, Node& node) {
  const bool repeats = IsAnyOf(node, {"And", "Or", "Min", "Max"})
                           ? node.inputs().size() == 2 && node.input(0) == node.input(1)
                           : ProducerOf(node.input(0), node.op->name) != nullptr;
  return repeats && rewriter.Replace(node, node.input(0));
}

}  // namespace

void AddNeutralRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "remove-neutral-operand",
                            .summary = "Removes x + 0, x * 1, x and true, and the like",
                            .roots = {kBroadcasts},
                            .apply = RemoveNeutralOperand,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back({.name = "resolve-where",
                            .summary = "Removes a Where whose choice is known",
                            .roots = {"Where"},
                            .apply = ResolveWhere,
                            .numerics = Numerics::kExact});
  pipeline.rules.push_back(
      {.name = "remove-repeated-op",
       .summary = "Removes an op that changes nothing the second time, such as Relu after Relu",
       .roots = {"Relu", "Abs", "Floor", "Ceil", "Round", "Sign", "And", "Or", "Min", "Max"},
       .apply = RemoveRepetition,
       .numerics = Numerics::kExact});
}

}  // namespace onnxfold
