// ONNX Runtime's attention ops with their caches, its rotary embeddings and its recurrent mixers.
#include <algorithm>

#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/shape_table.h"

namespace onnxfold::nn {
namespace {

// The width of the values that a merged weight projects to.
absl::StatusOr<Expr> ProjectedWidth(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(1, 2));
  const auto sizes = c.IntList("qkv_hidden_sizes");
  if (sizes.empty()) return FloorDiv(c.in(1).dims[1], 3);
  if (sizes.size() != 3 || sizes[2] < 0) return c.Invalid("qkv_hidden_sizes must be three sizes");
  return Expr(sizes[2]);
}

// The ops that hold their projections. The cache, input `kPast`, stacks keys and values.
template <int kPast>
Outcome ProjectedAttention(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  ASSIGN_OR_RETURN(const int64_t heads, PositiveInt(c, "num_heads"));
  ASSIGN_OR_RETURN(const Expr width, ProjectedWidth(c));
  const Exprs& x = c.in(0).dims;
  Expr length = x[1];
  if (c.has_input(kPast)) {
    RETURN_IF_ERROR(c.RequireRank(kPast, 5));
    length = c.Int("past_present_share_buffer", 0) != 0 ? Expr::Unknown() : c.in(kPast).dims[3] + length;
  }
  const Expr head_size = c.IntList("qkv_hidden_sizes").empty() ? FloorDiv(width, heads) : Expr::Unknown();
  c.SetShape(1, c.out(0).dtype, {2, x[0], heads, length, head_size});
  return WithLastDim(c, width);
}

Outcome PackedAttention(OpContext& c) {
  ASSIGN_OR_RETURN(const Expr width, ProjectedWidth(c));
  return WithLastDim(c, width);
}

Outcome QOrderedAttention(OpContext& c) {
  constexpr int kValueWeight = 7;
  RETURN_IF_ERROR(c.RequireRank(kValueWeight, 2));
  return WithLastDim(c, c.in(kValueWeight).dims[1]);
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
  Expr length;
  if (k.size() == 3 && !c.has_input(kSharedBufferLength)) {
    if (!c.has_input(kPastKey) && !c.has_input(kPastValue)) length = k[1];
    if (c.in(kPastKey).rank() == 4) length = k[1] + c.in(kPastKey).dims[2];
  }
  const DType type = c.in(0).dtype;
  c.SetShape(1, type, {q[0], heads, length, k.size() == 3 ? FloorDiv(q[2], heads) : Expr::Unknown()});
  c.SetShape(2, type, {q[0], heads, length, FloorDiv(hidden, heads)});
  c.SetShape(3, type, {q[0], heads, q[1], length});
  return Shaped(c, {q[0], q[1], hidden});
}

// One step of decoding, with caches that are as long as the longest text.
Outcome DecoderMaskedMultiHeadAttention(OpContext& c) {
  constexpr int kPastKey = 5;
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  ASSIGN_OR_RETURN(const int64_t heads, PositiveInt(c, "num_heads"));
  const Exprs &q = c.in(0).dims, &v = c.in(2).dims;
  const Expr hidden = v.size() == 3 ? v[2] : v.size() == 4 ? v[1] * v[3] : FloorDiv(q[2], 3);
  for (const int output : {1, 2}) {
    const Fact& past = c.in(kPastKey + output - 1);
    if (past.rank() == 4)
      c.SetShape(output, past.dtype, {past.dims[0], heads, Expr::Unknown(), past.dims[3]});
  }
  c.SetShape(3, DType::kUndefined, {q[0], heads, q[1], Expr::Unknown()});
  return WithLastDim(c, hidden);
}

Outcome DecoderAttention(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  ASSIGN_OR_RETURN(const int64_t heads, PositiveInt(c, "num_heads"));
  const Exprs& q = c.in(0).dims;
  for (const int output : {1, 2})
    c.SetShape(output, c.in(0).dtype, {q[1], heads, Expr::Unknown(), FloorDiv(q[2], heads)});
  return SameDims(c);
}

Outcome PackedMultiHeadAttention(OpContext& c) {
  const Exprs& q = c.in(0).dims;
  if (q.size() == 4) return Shaped(c, {q[0], q[1] * q[3]});
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  return WithLastDim(c, c.in(2).rank() == 2 ? c.in(2).dims[1] : Expr::Unknown());
}

struct GroupedHeads {
  int64_t of_query;
  int64_t of_keys;
  Expr size;
  Expr query_width;
};

// Without a key, input 0 holds the query, the key and the value side by side.
absl::StatusOr<GroupedHeads> ReadGroupedHeads(OpContext& c, int rank) {
  RETURN_IF_ERROR(c.RequireRank(0, rank));
  ASSIGN_OR_RETURN(const int64_t heads, PositiveInt(c, "num_heads"));
  ASSIGN_OR_RETURN(const int64_t kv_heads, PositiveInt(c, "kv_num_heads"));
  const Expr width = c.in(0).dims.back();
  const Expr size = FloorDiv(width, c.has_input(1) ? heads : heads + 2 * kv_heads);
  return GroupedHeads{heads, kv_heads, size, c.has_input(1) ? width : size * heads};
}

// The cache's length depends on whether the caller shares its buffers.
Outcome GroupQueryAttention(OpContext& c) {
  ASSIGN_OR_RETURN(const GroupedHeads heads, ReadGroupedHeads(c, 3));
  const Exprs& q = c.in(0).dims;
  for (const int output : {1, 2}) {
    // A quantised cache has a type and a width of its own.
    const Fact& past = c.in(output + 2);
    const bool is_plain = c.String(output == 1 ? "k_quant_type" : "v_quant_type", "NONE") == "NONE";
    if (past.rank() != 4 && !is_plain) continue;
    c.SetShape(output, past.rank() == 4 ? past.dtype : c.in(0).dtype,
               {q[0], heads.of_keys, Expr::Unknown(), past.rank() == 4 ? past.dims[3] : heads.size});
  }
  c.SetShape(3, c.in(0).dtype, {q[0], heads.of_query, q[1], Expr::Unknown()});
  return WithLastDim(c, heads.query_width);
}

// These two update their caches in place.
template <int kRank>
Outcome AttentionInPlace(OpContext& c) {
  ASSIGN_OR_RETURN(const GroupedHeads heads, ReadGroupedHeads(c, kRank));
  SetLike(c, 1, 3);
  SetLike(c, 2, 4);
  const bool is_latent = c.String("kv_cache_layout") == "LATENT" || c.Int("v_head_size", 0) != 0;
  return WithLastDim(c, is_latent ? Expr::Unknown() : heads.query_width);
}

Outcome RelativePositionBias(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  ASSIGN_OR_RETURN(const Expr queries, AsSize(c, c.IntScalar(1)));
  ASSIGN_OR_RETURN(const Expr keys, AsSize(c, c.IntScalar(2)));
  return Shaped(c, {1, c.in(0).dims[1], queries, keys});
}

Outcome GatedRelativePositionBias(OpContext& c) {
  constexpr int kTokenOffset = 6;
  ASSIGN_OR_RETURN(const int64_t heads, PositiveInt(c, "num_heads"));
  const int tokens = c.has_input(kTokenOffset) ? kTokenOffset : 0;
  RETURN_IF_ERROR(c.RequireRank(tokens, tokens == 0 ? 3 : 2));
  const Exprs& dims = c.in(tokens).dims;
  return Shaped(c, {dims[0], heads, dims[1], dims[1]});
}

Outcome RemovePadding(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  const Exprs& x = c.in(0).dims;
  c.SetShape(1, DType::kInt32, {x[0], x[1]});
  c.SetShape(2, DType::kInt32, {x[0] + 1});
  c.SetShape(3, DType::kInt32, {1});
  return Shaped(c, {Expr::Unknown(), x[2]});
}

Outcome RestorePadding(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  RETURN_IF_ERROR(c.RequireRank(1, 2));
  return Shaped(c, {c.in(1).dims[0], c.in(1).dims[1], c.in(0).dims[1]});
}

Outcome GemmaRotaryEmbedding(OpContext& c) {
  SetLike(c, 1, 3);
  return Shaped(c, c.in(1).dims);
}

Outcome LinearAttention(OpContext& c) {
  for (const int input : {0, 1, 2}) RETURN_IF_ERROR(c.RequireRank(input, 3));
  ASSIGN_OR_RETURN(const int64_t heads, PositiveInt(c, "q_num_heads"));
  ASSIGN_OR_RETURN(const int64_t kv_heads, PositiveInt(c, "kv_num_heads"));
  const Expr value_size = FloorDiv(c.in(2).dims[2], kv_heads);
  if (c.Int("state_window", 0) == 0) {
    c.SetShape(1, c.has_input(3) ? c.in(3).dtype : DType::kUndefined,
               {c.in(0).dims[0], kv_heads, FloorDiv(c.in(0).dims[2], heads), value_size});
  }
  SetLike(c, 1, 3);
  return WithLastDim(c, value_size * std::max(heads, kv_heads));
}

Outcome LinearAttentionGate(OpContext& c) {
  SetLike(c, 1, 3);
  return SameDims(c);
}

// Its tokens take one axis or two.
Outcome GatedDeltaNet(OpContext& c) {
  constexpr int kState = 6;
  SetLike(c, 1, kState);
  Exprs dims = c.in(2).dims;
  if (dims.size() < 3 || dims.size() != c.in(0).dims.size()) return Declined("its operands are packed");
  Expr& heads = dims[dims.size() - 2];
  heads = Max(heads, c.in(0).dims[dims.size() - 2]);
  return Shaped(c, std::move(dims));
}

Outcome CausalConvWithState(OpContext& c) {
  if (c.Int("input_channels", 0) != 0 || c.Int("state_length", 0) != 0 ||
      c.HasAttribute("state_channels_last"))
    return Declined("it selects channels, or lays its state out anew");
  const bool is_plain =
      c.Int("ndim", 1) == 1 && c.Int("state_window", 0) == 0 && c.Int("channels_last", 0) == 0;
  if (is_plain && c.in(0).rank() == 3 && c.in(1).rank() == 3) {
    ASSIGN_OR_RETURN(const int64_t dilation, PositiveInt(c, "dilation", 1));
    c.SetShape(1, c.in(0).dtype, {c.in(0).dims[0], c.in(0).dims[1], (c.in(1).dims[2] - 1) * dilation});
  }
  SetLike(c, 1, 3);
  return SameDims(c);
}

Outcome VarlenCausalConvWithState(OpContext& c) {
  SetLike(c, 1, 4);
  return SameDims(c);
}

constexpr ShapeRow kAttentionRows[] = {
    {"Attention", 2, ProjectedAttention<4>},
    {"CausalConvWithState", 2, CausalConvWithState},
    {"DecoderAttention", 5, DecoderAttention},
    {"DecoderMaskedMultiHeadAttention", 1, DecoderMaskedMultiHeadAttention},
    {"DecoderMaskedSelfAttention", 3, ProjectedAttention<4>},
    {"GatedDeltaNet", 1, GatedDeltaNet},
    {"GatedRelativePositionBias", 6, GatedRelativePositionBias},
    {"GemmaRotaryEmbedding", 5, GemmaRotaryEmbedding, 1},
    {"GroupQueryAttention", 1, GroupQueryAttention},
    {"LinearAttention", 3, LinearAttention},
    {"LinearAttentionGate", 3, LinearAttentionGate},
    {"LongformerAttention", 7, SameDims},
    {"MRotaryEmbedding", 4, SameDims},
    {"MultiHeadAttention", 1, MultiHeadAttention},
    {"PackedAttention", 5, PackedAttention},
    {"PackedMultiHeadAttention", 1, PackedMultiHeadAttention},
    {"PagedAttention", 1, AttentionInPlace<2>},
    {"QAttention", 5, ProjectedAttention<8>, 2},
    {"QOrderedAttention", 8, QOrderedAttention},
    {"QOrderedLongformerAttention", 3, SameDims},
    {"RelativePositionBias", 3, RelativePositionBias},
    {"RemovePadding", 2, RemovePadding},
    {"RestorePadding", 2, RestorePadding},
    {"RotaryEmbedding", 4, SameDims},
    {"SparseAttention", 1, AttentionInPlace<3>},
    {"VarlenCausalConvWithState", 3, VarlenCausalConvWithState},
};

}  // namespace

void RegisterContribAttention(Registry& registry) { RegisterShapes(registry, kMicrosoft, kAttentionRows); }

}  // namespace onnxfold::nn
