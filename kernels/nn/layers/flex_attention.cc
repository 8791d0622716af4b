// FlexAttention, whose scores and probabilities pass through subgraphs.
#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/evaluation/interpreter.h"
#include "kernels/math/exponential.h"
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

// Rounds `values` to `type`, and replaces them with what the subgraph makes of them, if there is one.
Outcome ModifyScores(OpContext& c, std::string_view subgraph, DType type, const Ints& shape,
                     std::vector<double>& values) {
  const Graph* graph = c.Subgraph(subgraph);
  if (graph == nullptr) return Done();
  if (graph->inputs.size() != 1) return c.Invalid(Cat(subgraph, " must have one input"));
  Buffer rounded(values.size() * ElementWidth(type));
  ConvertElements(DType::kDouble, values.data(), type, rounded.data(), std::ssize(values));
  const Fact input = Fact::OfConstant(Tensor::Owned(type, shape, std::move(rounded).Freeze()));
  ASSIGN_OR_RETURN(const Interpretation run, Interpret(c.evaluator(), *graph, {&input, 1}, c.call().scope));
  const Tensor result = run.outputs.size() == 1 ? run.outputs[0].constant : Tensor();
  if (!result) return Declined(Cat(subgraph, " does not give a constant"));
  if (result.dtype() != type || !std::ranges::equal(result.dims(), shape)) {
    return c.Invalid(Cat(subgraph, " must keep its input's type and shape"));
  }
  ConvertElements(type, result.Read().data(), DType::kDouble, values.data(), std::ssize(values));
  return Done();
}

Outcome NormalizeScores(std::span<double> row) {
  const double peak = std::ranges::max(row);
  double sum = 0;
  for (double& score : row) sum += score = math::Exp(score - peak);
  for (double& score : row) score /= sum;
  return std::isnan(sum) ? Declined("a row of scores has no finite maximum") : Done();
}

Outcome FlexAttention(OpContext& c) {
  for (int input = 0; input < 3; ++input) RETURN_IF_ERROR(c.RequireRank(input, 4));
  const Exprs &q = c.in(0).dims, &k = c.in(1).dims, &v = c.in(2).dims;
  c.SetShape(0, c.in(0).dtype, {Broadcast(Broadcast(q[0], k[0]), v[0]), q[1], q[2], v[3]});
  if (!c.InputsAreConstant()) {
    // The subgraphs may hold anything.
    if (c.HasAttribute("score_mod") || c.HasAttribute("prob_mod")) c.MarkRandom();
    return Done();
  }
  RETURN_IF_ERROR(RequireDims(c, 1, {q[0], k[1], k[2], q[3]}));
  RETURN_IF_ERROR(RequireDims(c, 2, {q[0], k[1], k[2], v[3]}));
  if (c.Count(0) == 0 || c.Count(2) == 0) return Declined("an input is empty");
  const Ints shape = {q[0].value(), q[1].value(), q[2].value(), k[2].value()};
  const int64_t keys = shape[3], key_size = q[3].value(), value_size = v[3].value();
  if (shape[1] % k[1].value() != 0) return c.Invalid("the key heads must divide the query heads");
  const DType otherwise = c.in(0).dtype == DType::kDouble ? DType::kDouble : DType::kFloat;
  const DType precision = DTypeFromCode(c.Int("softmax_precision", static_cast<int64_t>(otherwise)));
  if (!IsFloat(precision)) return c.Invalid("softmax_precision must name a float type");
  if (!c.Evaluate(Rounds({Rounds(shape), key_size + value_size + 32})) ||
      !c.Fits(Rounds({Rounds(shape), 2 * sizeof(double)}))) {
    return Done();
  }

  const double scale = c.Float("scale", 1 / std::sqrt(static_cast<float>(key_size)));
  const auto query = c.Read<double>(0), key = c.Read<double>(1), value = c.Read<double>(2);
  const int64_t scores_per_key_head = shape[1] / k[1].value() * shape[2] * keys;
  const auto key_of = [&](int64_t score) { return score / scores_per_key_head * keys + score % keys; };
  std::vector<double> scores(Volume(shape));
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    for (int64_t j = 0; j < key_size; ++j)
      scores[i] += query[i / keys * key_size + j] * key[key_of(i) * key_size + j];
    scores[i] *= scale;
  }
  RETURN_IF_ERROR(ModifyScores(c, "score_mod", precision, shape, scores));
  for (size_t first = 0; first < scores.size(); first += keys) {
    RETURN_IF_ERROR(NormalizeScores(std::span(scores).subspan(first, keys)));
  }
  RETURN_IF_ERROR(ModifyScores(c, "prob_mod", precision, shape, scores));
  const auto y = c.WriteZeros<double>(0);
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    for (int64_t j = 0; j < value_size; ++j)
      y[i / keys * value_size + j] += scores[i] * value[key_of(i) * value_size + j];
  }
  return Done();
}

}  // namespace

void RegisterFlexAttention(Registry& registry) {
  registry.Add("FlexAttention", FlexAttention, {3, kRounds, "ai.onnx.preview"});
}

}  // namespace onnxfold::nn
