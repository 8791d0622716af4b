// Shapes of the com.microsoft ops that ONNX Runtime's optimisers and quantisers write.
#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"

namespace onnxfold::nn {
namespace {

void SetIfThere(OpContext& c, int output, DType type, Exprs dims) {
  if (c.has_output(output)) c.SetShape(output, type, std::move(dims));
}

// Input 0's dims, with another last one.
absl::StatusOr<Exprs> WithLastDim(OpContext& c, Expr last) {
  RETURN_IF_ERROR(c.RequireRank(0, 1, kMaxRank));
  Exprs dims = c.in(0).dims;
  dims.back() = last;
  return dims;
}

Outcome SkipLayerNormalization(OpContext& c) {
  ASSIGN_OR_RETURN(const Exprs reduced, WithLastDim(c, 1));
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  SetIfThere(c, 1, DType::kFloat, reduced);
  SetIfThere(c, 2, DType::kFloat, reduced);
  SetIfThere(c, 3, c.in(0).dtype, c.in(0).dims);
  return Done();
}

Outcome SkipGroupNorm(OpContext& c) {
  SetIfThere(c, 1, c.in(0).dtype, c.in(0).dims);
  return LikeFirstInput(c);
}

Outcome EmbedLayerNormalization(OpContext& c) {
  if (!c.has_input(2)) return c.Invalid("the word embedding is required");
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  RETURN_IF_ERROR(c.RequireRank(2, 2));
  const Exprs dims = {c.in(0).dims[0], c.in(0).dims[1], c.in(2).dims[1]};
  c.SetShape(0, c.in(2).dtype, dims);
  if (c.Int("mask_index_type", 1) == 1) SetIfThere(c, 1, DType::kInt32, {dims[0]});
  SetIfThere(c, 2, c.in(2).dtype, dims);
  return Done();
}

Outcome BiasSplitGelu(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  const Exprs& x = c.in(0).dims;
  c.SetShape(0, c.in(0).dtype, {x[0], x[1], FloorDiv(x[2], 2)});
  return Done();
}

// Attention and QAttention, which hold their projections. The cache stacks keys and values.
Outcome ProjectedAttention(OpContext& c, DType type, int past) {
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  RETURN_IF_ERROR(c.RequireRank(1, 2));
  ASSIGN_OR_RETURN(const int64_t heads, PositiveInt(c, "num_heads"));
  const Exprs& x = c.in(0).dims;
  const auto sizes = c.IntList("qkv_hidden_sizes");
  if (!sizes.empty() && (sizes.size() != 3 || sizes[2] < 0))
    return c.Invalid("qkv_hidden_sizes must be three sizes");
  const Expr hidden = sizes.empty() ? FloorDiv(c.in(1).dims[1], 3) : sizes[2];
  c.SetShape(0, type, {x[0], x[1], hidden});
  Expr length = x[1];
  if (c.has_input(past)) {
    RETURN_IF_ERROR(c.RequireRank(past, 5));
    length = c.Int("past_present_share_buffer", 0) != 0 ? Expr::Unknown() : c.in(past).dims[3] + length;
  }
  SetIfThere(c, 1, type, {2, x[0], heads, length, sizes.empty() ? FloorDiv(hidden, heads) : Expr::Unknown()});
  return Done();
}

Outcome MultiHeadAttention(OpContext& c) {
  constexpr int kPastKey = 6, kPastValue = 7, kSharedBufferLength = 8;
  ASSIGN_OR_RETURN(const int64_t heads, PositiveInt(c, "num_heads"));
  const Exprs &q = c.in(0).dims, &k = c.in(1).dims, &v = c.in(2).dims;
  if (q.size() != 3 && q.size() != 5) return c.Invalid("the query must have rank 3 or 5");
  Expr hidden;
  if (q.size() == 5) hidden = q[2] * q[4];
  if (q.size() == 3 && k.size() == 5) hidden = q[2];
  if (q.size() == 3 && v.size() == 3) hidden = v[2];
  if (q.size() == 3 && v.size() == 4) hidden = v[1] * v[3];
  const DType type = c.in(0).dtype;
  c.SetShape(0, type, {q[0], q[1], hidden});
  Expr length;
  if (k.size() == 3 && !c.has_input(kSharedBufferLength)) {
    if (!c.has_input(kPastKey) && !c.has_input(kPastValue)) length = k[1];
    if (c.in(kPastKey).rank() == 4) length = k[1] + c.in(kPastKey).dims[2];
  }
  SetIfThere(c, 1, type, {q[0], heads, length, k.size() == 3 ? FloorDiv(q[2], heads) : Expr::Unknown()});
  SetIfThere(c, 2, type, {q[0], heads, length, FloorDiv(hidden, heads)});
  SetIfThere(c, 3, type, {q[0], heads, q[1], length});
  return Done();
}

// The cache's length depends on whether the caller shares its buffers.
Outcome GroupQueryAttention(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  ASSIGN_OR_RETURN(const int64_t heads, PositiveInt(c, "num_heads"));
  ASSIGN_OR_RETURN(const int64_t kv_heads, PositiveInt(c, "kv_num_heads"));
  const Exprs& q = c.in(0).dims;
  const Expr head_size = FloorDiv(q[2], c.has_input(1) ? heads : heads + 2 * kv_heads);
  c.SetShape(0, c.in(0).dtype, {q[0], q[1], c.has_input(1) ? q[2] : head_size * heads});
  for (const int output : {1, 2}) {
    // A quantised cache has a type and a width of its own.
    const Fact& past = c.in(output + 2);
    if (past.rank() == 4) SetIfThere(c, output, past.dtype, {q[0], kv_heads, Expr::Unknown(), past.dims[3]});
  }
  return Done();
}

Outcome MatMulWithPackedWeight(OpContext& c) {
  ASSIGN_OR_RETURN(const int64_t columns, PositiveInt(c, "N"));
  ASSIGN_OR_RETURN(Exprs dims, WithLastDim(c, columns));
  c.SetShape(0, c.in(0).dtype, std::move(dims));
  return Done();
}

Outcome MatrixProduct(OpContext& c, DType type) {
  Exprs a = c.in(0).dims, b = c.in(1).dims;
  if (a.size() < 2 || b.size() < 2 || c.Int("transBatchA", 0) != 0 || c.Int("transBatchB", 0) != 0) {
    return Declined("its operands are not plain stacks of matrices");
  }
  const Expr rows = a[a.size() - (c.Int("transA", 0) != 0 ? 1 : 2)];
  const Expr columns = b[b.size() - (c.Int("transB", 0) != 0 ? 2 : 1)];
  a.resize(a.size() - 2);
  b.resize(b.size() - 2);
  ASSIGN_OR_RETURN(Exprs dims, c.BroadcastShapes(a, b));
  dims.insert(dims.end(), {rows, columns});
  c.SetShape(0, type, std::move(dims));
  return Done();
}

Outcome QLinearBinary(OpContext& c) {
  if (!c.has_input(3)) return c.Invalid("the second operand is required");
  ASSIGN_OR_RETURN(Exprs dims, c.BroadcastShapes(c.in(0).dims, c.in(3).dims));
  c.SetShape(0, c.in(0).dtype, std::move(dims));
  return Done();
}

Outcome Dequantized(OpContext& c) {
  c.SetShape(0, c.in(1).dtype, c.in(0).dims);
  return Done();
}

Outcome Quantized(OpContext& c) {
  c.SetShape(0, c.has_input(2) ? c.in(2).dtype : DType::kUint8, c.in(0).dims);
  return Done();
}

}  // namespace

void RegisterContrib(Registry& registry) {
  const auto add = [&](std::string_view name, int required_inputs, Kernel kernel, uint32_t traits = 0) {
    registry.Add(name, std::move(kernel), {required_inputs, kShapeOnly | traits, "com.microsoft"});
  };
  for (const std::string_view name :
       {"BiasAdd", "BiasGelu", "BiasSoftmax", "FastGelu", "Gelu", "GroupNorm", "MoE", "QLinearLeakyRelu",
        "QLinearSigmoid", "QLinearSoftmax", "QMoE", "QuickGelu", "RotaryEmbedding"}) {
    add(name, 1, LikeFirstInput, kKeepsType);
  }
  add("Attention", 2, [](OpContext& c) { return ProjectedAttention(c, c.in(0).dtype, 4); });
  add("BiasSplitGelu", 2, BiasSplitGelu, kKeepsType);
  add(
      "DynamicQuantizeMatMul", 3, [](OpContext& c) { return MatrixProduct(c, c.in(0).dtype); }, kKeepsType);
  add("DequantizeLinear", 2, Dequantized, kDequantizes);
  add("QuantizeLinear", 2, Quantized, kQuantizes);
  add("EmbedLayerNormalization", 1, EmbedLayerNormalization);
  add(
      "FusedGemm", 2, [](OpContext& c) { return MatrixProduct(c, c.in(0).dtype); }, kKeepsType);
  add(
      "FusedMatMul", 2, [](OpContext& c) { return MatrixProduct(c, c.in(0).dtype); }, kKeepsType);
  add("GroupQueryAttention", 1, GroupQueryAttention);
  add("MatMulBnb4", 3, MatMulWithPackedWeight, kKeepsType);
  add("MatMulIntegerToFloat", 4, [](OpContext& c) { return MatrixProduct(c, c.in(2).dtype); });
  add("MatMulNBits", 3, MatMulWithPackedWeight, kKeepsType);
  add("MultiHeadAttention", 1, MultiHeadAttention);
  add("QAttention", 5, [](OpContext& c) { return ProjectedAttention(c, c.in(2).dtype, 8); });
  add("QLinearAdd", 2, QLinearBinary, kKeepsType);
  add("QLinearMul", 2, QLinearBinary, kKeepsType);
  add("SkipGroupNorm", 4, SkipGroupNorm);
  add("SkipLayerNormalization", 3, SkipLayerNormalization);
  add("SkipSimplifiedLayerNormalization", 3, SkipLayerNormalization);
}

}  // namespace onnxfold::nn
