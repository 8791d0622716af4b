// Softmax and LogSoftmax, from their formulas. Only the stable ones count: exp(x) / sum(exp(x)) overflows
// where Softmax does not, and log(Softmax(x)) is -inf where LogSoftmax is finite.
#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/rules/operands.h"
#include "passes/rules/rules.h"

namespace onnxfold {
namespace {

// The one axis that the node reduces and keeps.
std::optional<int64_t> KeptAxisOf(const Node* reduce) {
  const std::optional<Ints> axes = reduce != nullptr ? ReducedAxesOf(*reduce) : std::nullopt;
  if (!axes || axes->size() != 1 || IntOf(*reduce, "keepdims", 1) == 0) return std::nullopt;
  return axes->front();
}

// `op` of x, if `shifted` is x - max(x) and `total` is sum(exp(shifted)) along one axis. Null otherwise.
Value* EmitSoftmaxFor(Rewriter& rewriter, std::string_view op, const Value* shifted, const Value* total) {
  const Node* sum = total != nullptr ? PrivateProducerOf(total, "ReduceSum") : nullptr;
  const std::optional<int64_t> axis = KeptAxisOf(sum);
  const Node* exp = axis ? ProducerOf(sum->input(0), "Exp") : nullptr;
  if (exp == nullptr || shifted == nullptr || exp->input(0) != shifted) return nullptr;
  const Node* sub = ProducerOf(shifted, "Sub");
  const Node* max =
      sub != nullptr && sub->input(1) != nullptr ? ProducerOf(sub->input(1), "ReduceMax") : nullptr;
  if (KeptAxisOf(max) != axis || max->input(0) != sub->input(0)) return nullptr;
  Value* x = sub->input(0);
  // Before opset 13 the op spans every axis from the named one on.
  if (rewriter.opset() < 13 && *axis != x->fact.rank() - 1) return nullptr;
  return rewriter.Emit(op, {x}, {IntAttribute("axis", *axis)});
}

// Sound: that is the formula that defines Softmax.
bool FuseSoftmax(Rewriter& rewriter, Node& node) {
  const Node* exp = ProducerOf(node.input(0), "Exp");
  Value* fused = exp != nullptr ? EmitSoftmaxFor(rewriter, "Softmax", exp->input(0), node.input(1)) : nullptr;
  return rewriter.Replace(node, fused);
}

// Sound: that is the formula that defines LogSoftmax.
bool FuseLogSoftmax(Rewriter& rewriter, Node& node) {
  const Node* log = PrivateProducerOf(node.input(1), "Log");
  Value* fused =
      log != nullptr ? EmitSoftmaxFor(rewriter, "LogSoftmax", node.input(0), log->input(0)) : nullptr;
  return rewriter.Replace(node, fused);
}

}  // namespace

void AddSoftmaxRules(Pipeline& pipeline) {
  pipeline.rules.push_back({.name = "fuse-softmax",
                            .summary = "Recomposes Softmax",
                            .roots = {"Div"},
                            .apply = FuseSoftmax,
                            .numerics = Numerics::kRounds});
  pipeline.rules.push_back({.name = "fuse-logsoftmax",
                            .summary = "Recomposes LogSoftmax",
                            .roots = {"Sub"},
                            .apply = FuseLogSoftmax,
                            .numerics = Numerics::kRounds});
}

}  // namespace onnxfold
