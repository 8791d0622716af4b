// Shapes of attention, losses and other ops whose values come from ONNX's function bodies.
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"

namespace onnxfold::nn {
namespace {

// As batch, heads, sequence and head size.
absl::StatusOr<Exprs> SplitHeads(OpContext& c, int input, std::string_view heads_attribute) {
  RETURN_IF_ERROR(c.RequireRank(input, 3, 4));
  const Exprs& dims = c.in(input).dims;
  if (dims.size() == 4) return dims;
  ASSIGN_OR_RETURN(const int64_t heads, PositiveInt(c, heads_attribute));
  return Exprs{dims[0], heads, dims[1], FloorDiv(dims[2], heads)};
}

// A function body broadcasts its operands' batches, where a fused kernel wants them equal.
Outcome Attention(OpContext& c) {
  ASSIGN_OR_RETURN(const Exprs q, SplitHeads(c, 0, "q_num_heads"));
  ASSIGN_OR_RETURN(Exprs k, SplitHeads(c, 1, "kv_num_heads"));
  ASSIGN_OR_RETURN(Exprs v, SplitHeads(c, 2, "kv_num_heads"));
  const Expr batch = Broadcast(Broadcast(q[0], k[0]), v[0]);
  c.SetShape(0, c.in(0).dtype,
             c.in(0).rank() == 3 ? Exprs{batch, q[2], q[1] * v[3]} : Exprs{batch, q[1], q[2], v[3]});
  for (const int past : {4, 5}) {
    if (!c.has_input(past)) continue;
    RETURN_IF_ERROR(c.RequireRank(past, 4));
    Expr& length = (past == 4 ? k : v)[2];
    length = length + c.in(past).dims[2];
  }
  c.SetShape(1, c.in(1).dtype, k);
  c.SetShape(2, c.in(2).dtype, v);
  c.SetShape(3, c.in(0).dtype, {batch, q[1], q[2], k[2]});
  return Done();
}

Outcome CausalConvWithState(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  RETURN_IF_ERROR(c.RequireRank(1, 3));
  const Exprs& x = c.in(0).dims;
  ASSIGN_OR_RETURN(const int64_t dilation, PositiveInt(c, "dilation", 1));
  RETURN_IF_ERROR(c.RequireLe(1, c.in(1).dims[2], "one and the kernel's size"));
  c.SetShape(0, c.in(0).dtype, x);
  c.SetShape(1, c.in(0).dtype, {x[0], x[1], (c.in(1).dims[2] - 1) * dilation});
  return Done();
}

Outcome LinearAttention(OpContext& c) {
  for (int input = 0; input < 3; ++input) RETURN_IF_ERROR(c.RequireRank(input, 3));
  ASSIGN_OR_RETURN(int64_t output_heads, PositiveInt(c, "q_num_heads"));
  ASSIGN_OR_RETURN(int64_t state_heads, PositiveInt(c, "kv_num_heads"));
  const Exprs& q = c.in(0).dims;
  const Expr key_size = FloorDiv(q[2], output_heads);
  if (c.Int("v_num_heads", 0) != 0) {
    ASSIGN_OR_RETURN(state_heads, PositiveInt(c, "v_num_heads"));
    output_heads = state_heads;
  }
  const Expr value_size = FloorDiv(c.in(2).dims[2], state_heads);
  const DType state = c.in(c.has_input(3) ? 3 : 0).dtype;
  c.SetShape(0, c.in(0).dtype, {q[0], q[1], value_size * output_heads});
  c.SetShape(1, state, {q[0], state_heads, key_size, value_size});
  c.SetShape(2, state, {q[0], q[1], state_heads, key_size, value_size});
  return Done();
}

Outcome GroupedMatMul(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  RETURN_IF_ERROR(c.RequireRank(1, 3));
  RETURN_IF_ERROR(c.RequireRank(2, 2));
  c.SetShape(0, c.in(0).dtype,
             {Broadcast(c.in(0).dims[0], c.in(2).dims[0]), c.in(2).dims[1],
              c.in(1).dims[c.Int("transB", 0) != 0 ? 1 : 2]});
  return Done();
}

Outcome Loss(OpContext& c) {
  ASSIGN_OR_RETURN(const int reduction, Choice(c, "reduction", {"mean", "sum", "none"}));
  c.SetShape(0, c.in(0).dtype, reduction == 2 ? c.in(1).dims : Exprs());
  c.SetShape(1, c.in(0).dtype, c.in(0).dims);
  return Done();
}

}  // namespace

void RegisterComposites(Registry& registry) {
  constexpr uint32_t kByBody = kShapeOnly | kRounds;
  registry.Add("Attention", Attention, {3, kByBody, "", 23});
  registry.Add("CausalConvWithState", CausalConvWithState, {2, kByBody, "", 27});
  registry.Add("GroupedMatMul", GroupedMatMul, {3, kByBody | kKeepsType, "", 29});
  registry.Add("LinearAttention", LinearAttention, {3, kByBody, "", 27});
  registry.Add("MeanVarianceNormalization", LikeFirstInput, {1, kByBody | kKeepsType, "", 9});
  registry.Add("NegativeLogLikelihoodLoss", Loss, {2, kByBody | kKeepsType, "", 12});
  registry.Add("RotaryEmbedding", LikeFirstInput, {3, kByBody | kKeepsType, "", 23});
  registry.Add("SoftmaxCrossEntropyLoss", Loss, {2, kByBody, "", 12});
}

}  // namespace onnxfold::nn
