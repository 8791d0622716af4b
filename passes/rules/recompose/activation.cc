// Gelu, HardSigmoid and HardSwish, from their formulas.
#include <cmath>
#include <numbers>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/arithmetic/clamp.h"
#include "passes/rules/recompose/polynomial.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// Gelu's `approximate`, if `gate` is 1 + erf(x / sqrt(2)) or the same with tanh.
std::optional<std::string_view> GeluFormOf(const Value* gate, const Value* x) {
  const Node* add = PrivateProducerOf(gate, "Add");
  if (add == nullptr || add->input(0) == nullptr || add->input(1) == nullptr) return std::nullopt;
  const DType type = x->fact.dtype;
  for (const auto& [one, curve] : EitherOrder(*add)) {
    if (ScalarOf(one) != 1.0) continue;
    const Node* erf = PrivateProducerOf(curve, "Erf");
    if (erf != nullptr && IsAbout(CubicOf(erf->input(0), x), {0, 1 / std::numbers::sqrt2}, type))
      return "none";
    const Node* tanh = PrivateProducerOf(curve, "Tanh");
    const double slope = std::sqrt(2 / std::numbers::pi);
    if (tanh != nullptr && IsAbout(CubicOf(tanh->input(0), x), {0, slope, 0, slope * 0.044715}, type))
      return "tanh";
  }
  return std::nullopt;
}

// Sound: these are the two formulas that define Gelu.
bool FuseGelu(Rewriter& rewriter, Node& node) {
  if (!IsFloat(node.output()->fact.dtype)) return false;
  const Monomial product = MonomialOf(node.output());
  if (product.factors.size() != 2 || product.coefficient != 0.5) return false;
  for (size_t i = 0; i < 2; ++i) {
    Value* x = product.factors[i];
    const std::optional<std::string_view> form = GeluFormOf(product.factors[1 - i], x);
    if (!form || !SameShape(x, node.output())) continue;
    return rewriter.Replace(node, rewriter.Emit("Gelu", {x}, {StringAttribute("approximate", *form)}));
  }
  return false;
}

// The value that `value` is made from by up to two steps with a number.
Value* BeforeScalarSteps(Value* value) {
  for (int steps = 0; steps < 2; ++steps) {
    const Node* node = HasOneUse(value) ? AnyProducerOf(value) : nullptr;
    if (node == nullptr || !IsAnyOf(*node, {"Add", "Sub", "Mul", "Div"}) || node->input(0) == nullptr) break;
    if (ScalarOf(node->input(1))) {
      value = node->input(0);
    } else if (!node->Is("Div") && node->input(1) != nullptr && ScalarOf(node->input(0))) {
      value = node->input(1);
    } else {
      break;
    }
  }
  return value;
}

// HardSigmoid for `scale` times the result of `clip`, which has the shape of `like`. Null if that is
// something else, or would save no node.
Value* EmitHardSigmoid(Rewriter& rewriter, const Node* clip, double scale, const Value* like) {
  const std::optional<Clamp> clamp = ClampOf(clip);
  if (!clamp || clamp->lo != 0 || !IsAbout(clamp->hi * scale, 1, like->fact.dtype)) return nullptr;
  Value* x = BeforeScalarSteps(clamp->input);
  const std::optional<Cubic> line = CubicOf(clamp->input, x);
  if (!line || (x == clamp->input && scale == 1) || !SameShape(x, like)) return nullptr;
  const double alpha = (*line)[1] / clamp->hi;
  const double beta = (*line)[0] / clamp->hi;
  // With a large offset, the two forms would round far apart.
  if (!(std::abs(alpha) >= 0x1p-24 && std::abs(alpha) <= 0x1p24 && std::abs(beta) <= 4)) return nullptr;
  return rewriter.Emit(
      "HardSigmoid", {x},
      {FloatAttribute("alpha", static_cast<float>(alpha)), FloatAttribute("beta", static_cast<float>(beta))});
}

// Sound: clip(a * x + b, 0, c) / c is clip(a / c * x + b / c, 0, 1), for c > 0.
bool FuseHardSigmoid(Rewriter& rewriter, Node& node) {
  if (!IsCommonFloat(node.output()->fact.dtype)) return false;
  const Monomial product = MonomialOf(node.output());
  if (product.factors.size() > 2) return false;
  for (size_t i = 0; i < product.factors.size(); ++i) {
    const Value* clipped = product.factors[i];
    const bool alone = product.factors.size() == 1;
    if (clipped != node.output() && !HasOneUse(clipped)) continue;
    if (!alone && !SameShape(product.factors[1 - i], node.output())) continue;
    if (ProducerOf(clipped, "Clip") == nullptr) continue;
    Value* gate =
        EmitHardSigmoid(rewriter, clipped->producer, product.coefficient, alone ? node.output() : clipped);
    if (gate == nullptr) continue;
    return rewriter.Replace(node, alone ? gate : rewriter.Emit("Mul", {product.factors[1 - i], gate}));
  }
  return false;
}

// Sound: that is the formula that defines HardSwish.
bool FuseHardSwish(Rewriter& rewriter, Node& node) {
  const DType type = node.output()->fact.dtype;
  for (const auto& [x, gate] : EitherOrder(node)) {
    const Node* sigmoid = PrivateProducerOf(gate, "HardSigmoid");
    if (sigmoid == nullptr || sigmoid->input(0) != x) continue;
    if (!IsAbout(FloatOf(*sigmoid, "alpha", 0.2F), 1.0 / 6, type) || FloatOf(*sigmoid, "beta", 0.5F) != 0.5F)
      continue;
    return rewriter.Replace(node, rewriter.Emit("HardSwish", {x}));
  }
  return false;
}

}  // namespace

void AddActivationRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "fuse-gelu",
                            .summary = "Recomposes Gelu, exact or with tanh, from opset 20",
                            .roots = {"Mul", "Div"},
                            .apply = FuseGelu,
                            .numerics = Numerics::kRounds});
  pipeline.rules.push_back({.name = "fuse-hardsigmoid",
                            .summary = "Recomposes HardSigmoid",
                            .roots = {"Mul", "Div", "Clip"},
                            .apply = FuseHardSigmoid,
                            .numerics = Numerics::kRounds});
  pipeline.rules.push_back({.name = "fuse-hardswish",
                            .summary = "Recomposes HardSwish, from opset 14",
                            .roots = {"Mul"},
                            .apply = FuseHardSwish,
                            .numerics = Numerics::kRounds});
}

}  // namespace onnxfold
