// LayerNormalization and RMSNormalization, from their formulas.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/rewriter.h"
#include "passes/edit/shapes.h"
#include "passes/rules/operands.h"
#include "passes/rules/recompose/polynomial.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// How many of the last axes the node takes the mean over, keeping them. 0 if it does anything else.
int TrailingMeanAxes(const Node* mean) {
  const std::optional<Ints> axes = mean != nullptr ? ReducedAxesOf(*mean) : std::nullopt;
  if (!axes || axes->empty() || IntOf(*mean, "keepdims", 1) == 0) return 0;
  const int count = static_cast<int>(axes->size());
  return axes->front() == mean->input(0)->fact.rank() - count ? count : 0;
}

// sqrt(mean(base^2) + epsilon), over the last `axes` axes.
struct RootMeanSquare {
  Value* base;
  int axes;
  double epsilon;
};

std::optional<RootMeanSquare> RootMeanSquareOf(const Value* value) {
  const Node* root = PrivateProducerOf(value, "Sqrt");
  const Node* add =
      root != nullptr && root->input(0) != nullptr ? PrivateProducerOf(root->input(0), "Add") : nullptr;
  if (add == nullptr || add->input(0) == nullptr || add->input(1) == nullptr) return std::nullopt;
  for (const auto& [variance, addend] : EitherOrder(*add)) {
    const Node* mean = PrivateProducerOf(variance, "ReduceMean");
    const int axes = TrailingMeanAxes(mean);
    const std::optional<double> epsilon = ScalarOf(addend);
    if (axes == 0 || !epsilon) continue;
    if (Value* base = BaseOfSquare(mean->input(0))) return RootMeanSquare{base, axes, *epsilon};
  }
  return std::nullopt;
}

// The x of a value that is x - mean(x) over the last `axes` axes, or null.
Value* Uncentred(const Value* value, int axes) {
  const Node* sub = ProducerOf(value, "Sub");
  const Node* mean =
      sub != nullptr && sub->input(1) != nullptr ? ProducerOf(sub->input(1), "ReduceMean") : nullptr;
  return TrailingMeanAxes(mean) == axes && mean->input(0) == sub->input(0) ? sub->input(0) : nullptr;
}

// Sound: these are the formulas that define the two ops, with a scale of ones. Other rules then take the
// real scale and bias in.
bool FuseNormalization(Rewriter& rewriter, Node& node, bool centred) {
  // Both compute in float by default, which is what the separate nodes do only for float.
  if (node.output()->fact.dtype != DType::kFloat) return false;
  const std::optional<RootMeanSquare> spread = RootMeanSquareOf(node.input(1));
  if (!spread || spread->base != node.input(0) || !SameShape(spread->base, node.output())) return false;
  Value* x = centred ? Uncentred(spread->base, spread->axes) : spread->base;
  if (x == nullptr) return false;
  const Fact normalised =
      Fact::OfShape(DType::kFloat, Exprs(x->fact.dims.end() - spread->axes, x->fact.dims.end()));
  const int64_t count = normalised.StaticCount();
  if (count < 1 || count > kModestGrowth / 4) return false;
  Value* ones =
      rewriter.Constant(RealTensor(DType::kFloat, *normalised.StaticShape(), std::vector<double>(count, 1)));
  return rewriter.Replace(node,
                          rewriter.Emit(centred ? "LayerNormalization" : "RMSNormalization", {x, ones},
                                        {IntAttribute("axis", -spread->axes),
                                         FloatAttribute("epsilon", static_cast<float>(spread->epsilon))}));
}

// Sound: the op ends by multiplying by its scale, which is 1, and adding its bias, which it lacks.
bool AdoptScaleOrBias(Rewriter& rewriter, Node& node) {
  const bool scales = node.Is("Mul");
  for (const auto& [result, operand] : EitherOrder(node)) {
    const Node* norm = PrivateProducerOf(result, "LayerNormalization");
    if (norm == nullptr && scales) norm = PrivateProducerOf(result, "RMSNormalization");
    if (norm == nullptr || norm->outputs().size() != 1 || norm->input(1) == nullptr ||
        norm->input(2) != nullptr)
      continue;
    if (!SameShape(operand, norm->input(1)) || (scales && UniformNumber(norm->input(1)) != 1.0)) continue;
    Value* fused = scales ? rewriter.EmitLike(*norm, {norm->input(0), operand})
                          : rewriter.EmitLike(*norm, {norm->input(0), norm->input(1), operand});
    return rewriter.Replace(node, fused);
  }
  return false;
}

}  // namespace

void AddNormalizationRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "fuse-layernorm",
       .summary = "Recomposes LayerNormalization, from opset 17",
       .roots = {"Div"},
       .apply = [](Rewriter& rewriter, Node& node) { return FuseNormalization(rewriter, node, true); },
       .numerics = Numerics::kRounds});
  pipeline.rules.push_back(
      {.name = "fuse-rmsnorm",
       .summary = "Recomposes RMSNormalization, from opset 23",
       .roots = {"Div"},
       .apply = [](Rewriter& rewriter, Node& node) { return FuseNormalization(rewriter, node, false); },
       .numerics = Numerics::kRounds});
  pipeline.rules.push_back(
      {.name = "adopt-norm-weights",
       .summary = "Makes the Mul and the Add after a plain normalisation its scale and its bias",
       .roots = {"Mul", "Add"},
       .apply = AdoptScaleOrBias,
       .numerics = Numerics::kRounds});
}

}  // namespace onnxfold
