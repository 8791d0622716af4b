// Relu, Clip, and Min or Max with a number, as one kind of node.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// min(max(input, lo), hi), with lo <= hi.
struct Clamp {
  Value* input;
  double lo;
  double hi;
};

// A bound that Clip is not given is the largest finite number, and not infinity.
std::optional<double> ClipBound(const Node& clip, std::string_view name, size_t input, float sign) {
  if (clip.input(input) != nullptr) return ScalarOf(clip.input(input));
  if (IsInteger(clip.input(0)->fact.dtype)) return sign * INFINITY;
  const bool half = clip.input(0)->fact.dtype == DType::kFloat16;
  // Before opset 12, ONNX Runtime clips float16 as float, and so lets an infinity pass.
  if (half && clip.op->version < 12 && clip.attribute(name) == nullptr) return std::nullopt;
  return FloatOf(clip, name, sign * (half ? 65504 : std::numeric_limits<float>::max()));
}

std::optional<Clamp> UncheckedClampOf(const Node& node) {
  if (node.Is("Relu")) return Clamp{node.input(0), 0, INFINITY};
  if (node.Is("Clip")) {
    const std::optional<double> lo = ClipBound(node, "min", 1, -1);
    const std::optional<double> hi = ClipBound(node, "max", 2, 1);
    return lo && hi ? std::optional(Clamp{node.input(0), *lo, *hi}) : std::nullopt;
  }
  if (!IsAnyOf(node, {"Min", "Max"}) || node.inputs().size() != 2 || node.input(1) == nullptr)
    return std::nullopt;
  for (size_t i = 0; i < 2; ++i) {
    const std::optional<double> bound = ScalarOf(node.input(1 - i));
    if (!bound || !HasShapeOfOperand(node, i)) continue;
    return node.Is("Max") ? Clamp{node.input(i), *bound, INFINITY} : Clamp{node.input(i), -INFINITY, *bound};
  }
  return std::nullopt;
}

std::optional<Clamp> NumericClampOf(const Node* node) {
  if (node == nullptr || node->input(0) == nullptr) return std::nullopt;
  const DType type = node->input(0)->fact.dtype;
  const std::optional<Clamp> clamp =
      IsCommonFloat(type) || IsInteger(type) ? UncheckedClampOf(*node) : std::nullopt;
  return clamp && clamp->lo <= clamp->hi ? clamp : std::nullopt;
}

Value* EmitClamp(Rewriter& rewriter, const Clamp& clamp) {
  const DType type = clamp.input->fact.dtype;
  const auto bound = [&](double value) { return rewriter.Constant(RealTensor(type, {}, std::array{value})); };
  if (IsInteger(type) && std::isinf(clamp.lo)) return rewriter.Emit("Min", {clamp.input, bound(clamp.hi)});
  if (IsInteger(type) && std::isinf(clamp.hi)) return rewriter.Emit("Max", {clamp.input, bound(clamp.lo)});
  if (clamp.lo == 0 && clamp.hi == INFINITY) return rewriter.Emit("Relu", {clamp.input});
  if (rewriter.opset() < 11) {
    return rewriter.Emit("Clip", {clamp.input},
                         {FloatAttribute("min", static_cast<float>(clamp.lo)),
                          FloatAttribute("max", static_cast<float>(clamp.hi))});
  }
  return rewriter.Emit("Clip", {clamp.input, bound(clamp.lo), bound(clamp.hi)});
}

// Sound: a clamp is monotonic, so the second one maps the first one's bounds to the new ones.
bool MergeClamps(Rewriter& rewriter, Node& node) {
  const std::optional<Clamp> second = NumericClampOf(&node);
  const std::optional<Clamp> first = second ? NumericClampOf(AnyProducerOf(second->input)) : std::nullopt;
  if (!first) return false;
  // They differ in which zero they give.
  if (IsFloat(node.output()->fact.dtype)) rewriter.Weaken(Numerics::kSpecialValues);
  if (first->lo >= second->lo && first->hi <= second->hi) return rewriter.Replace(node, second->input);
  if (!HasOneUse(second->input)) return false;
  const Clamp merged = {first->input, std::clamp(first->lo, second->lo, second->hi),
                        std::clamp(first->hi, second->lo, second->hi)};
  return rewriter.Replace(node, NamedAfter(node, EmitClamp(rewriter, merged)));
}

}  // namespace

void AddClampRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "merge-clamps",
                            .summary = "Merges nested Relu, Clip, Min and Max with constant bounds",
                            .roots = {"Relu", "Clip", "Min", "Max"},
                            .apply = MergeClamps,
                            .numerics = Numerics::kExact});
}

}  // namespace onnxfold
