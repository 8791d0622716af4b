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

// The x of a value that is x to the power of one half, or of minus one half if it is `inverse`.
const Value* RadicandOf(const Value* value, bool inverse) {
  if (const Node* root = PrivateProducerOf(value, "Sqrt")) return inverse ? nullptr : root->input(0);
  const Node* power = PrivateProducerOf(value, "Pow");
  const bool is_root = power != nullptr && ScalarOf(power->input(1)) == (inverse ? -0.5 : 0.5);
  return is_root ? power->input(0) : nullptr;
}

std::optional<RootMeanSquare> RootMeanSquareOf(const Value* value, bool inverse) {
  const Node* add = PrivateProducerOf(RadicandOf(value, inverse), "Add");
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
  // Both compute in float, which would be less than the separate nodes do for double.
  const DType type = node.output()->fact.dtype;
  if (!IsCommonFloat(type)) return false;
  const size_t data = node.Is("Mul") && ProducerOf(node.input(0), "Pow") != nullptr ? 1 : 0;
  const std::optional<RootMeanSquare> spread = RootMeanSquareOf(node.input(1 - data), node.Is("Mul"));
  if (!spread || spread->base != node.input(data) || !SameShape(spread->base, node.output())) return false;
  Value* x = centred ? Uncentred(spread->base, spread->axes) : spread->base;
  if (x == nullptr) return false;
  const Fact normalised = Fact::OfShape(type, Exprs(x->fact.dims.end() - spread->axes, x->fact.dims.end()));
  const int64_t count = normalised.StaticCount();
  if (count < 1 || count > kModestGrowth / 4) return false;
  Value* ones = rewriter.Constant(RealTensor(type, *normalised.StaticShape(), std::vector<double>(count, 1)));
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

// A float operand as float16, if it was cast from that or is a constant.
Value* InHalfPrecision(Rewriter& rewriter, Value* value) {
  if (const Node* cast = ProducerOf(value, "Cast")) {
    return cast->input(0)->fact.dtype == DType::kFloat16 ? cast->input(0) : nullptr;
  }
  if (!value->is_constant()) return nullptr;
  const Tensor& tensor = value->fact.constant;
  return rewriter.Constant(RealTensor(DType::kFloat16, tensor.dims(), ReadReals(tensor)));
}

// Sound: the op itself casts float16 up to float, computes, and casts the result down.
bool AdoptCasts(Rewriter& rewriter, Node& node) {
  const Node* norm = PrivateProducerOf(node.input(0), "LayerNormalization");
  if (norm == nullptr) norm = PrivateProducerOf(node.input(0), "RMSNormalization");
  if (norm == nullptr || node.output()->fact.dtype != DType::kFloat16 || IntOf(*norm, "stash_type", 1) != 1) {
    return false;
  }
  std::vector<Value*> inputs;
  for (Value* input : norm->inputs()) {
    if (input == nullptr) break;
    if (input->fact.dtype != DType::kFloat) return false;
    if (inputs.emplace_back(InHalfPrecision(rewriter, input)) == nullptr) return false;
  }
  return rewriter.Replace(node, rewriter.EmitLike(*norm, inputs));
}

}  // namespace

void AddNormalizationRules(Pipeline& pipeline) {
  pipeline.rules.push_back(
      {.name = "fuse-layernorm",
       .summary = "Recomposes LayerNormalization, from opset 17",
       .roots = {"Div", "Mul"},
       .apply = [](Rewriter& rewriter, Node& node) { return FuseNormalization(rewriter, node, true); },
       .numerics = Numerics::kRounds});
  pipeline.rules.push_back(
      {.name = "fuse-rmsnorm",
       .summary = "Recomposes RMSNormalization, from opset 23",
       .roots = {"Div", "Mul"},
       .apply = [](Rewriter& rewriter, Node& node) { return FuseNormalization(rewriter, node, false); },
       .numerics = Numerics::kRounds});
  pipeline.rules.push_back(
      {.name = "adopt-norm-weights",
       .summary = "Makes the Mul and the Add after a plain normalisation its scale and its bias",
       .roots = {"Mul", "Add"},
       .apply = AdoptScaleOrBias,
       .numerics = Numerics::kRounds});
  pipeline.rules.push_back(
      {.name = "adopt-norm-casts",
       .summary = "Lets a normalisation take float16 itself, in place of Casts around it",
       .roots = {"Cast"},
       .apply = AdoptCasts,
       .numerics = Numerics::kRounds});
}

}  // namespace onnxfold
