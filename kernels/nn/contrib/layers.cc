// ONNX Runtime's activations, normalisations, embeddings, mixtures of experts and tensor utilities.
#include <algorithm>

#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/shape_table.h"

namespace onnxfold::nn {
namespace {

// The skip has the input's last two dims, and may know them better than an input that a Reshape made.
Outcome SkipLayerNormalization(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 1, kMaxRank));
  Exprs dims = c.in(0).dims;
  const auto is_plain = [](Expr dim) { return dim.node() == nullptr || dim.node()->is_leaf(); };
  for (int back = 1; back <= std::min({2, c.in(0).rank(), c.in(1).rank()}); ++back) {
    Expr& dim = dims[dims.size() - back];
    const Expr of_skip = c.in(1).dims[c.in(1).rank() - back];
    RETURN_IF_ERROR(c.RequireEqual(dim, of_skip, "the last dims of the input and the skip"));
    if (!is_plain(dim) && of_skip.known() && is_plain(of_skip)) dim = of_skip;
  }
  Exprs reduced = dims;
  reduced.back() = 1;
  for (const int statistic : {1, 2}) c.SetShape(statistic, DType::kFloat, reduced);
  c.SetShape(3, c.in(0).dtype, dims);
  return Shaped(c, std::move(dims));
}

Outcome SkipGroupNorm(OpContext& c) {
  SetLike(c, 1, 0);
  return SameDims(c);
}

Outcome BiasDropout(OpContext& c) {
  c.SetShape(1, DType::kBool, c.in(0).dims);
  return SameDims(c);
}

Outcome EmbedLayerNormalization(OpContext& c) {
  if (!c.has_input(2)) return c.Invalid("the word embedding is required");
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  RETURN_IF_ERROR(c.RequireRank(2, 2));
  const Exprs dims = {c.in(0).dims[0], c.in(0).dims[1], c.in(2).dims[1]};
  if (c.Int("mask_index_type", 1) == 1) c.SetShape(1, DType::kInt32, {dims[0]});
  c.SetShape(2, c.out(0).dtype, dims);
  return Shaped(c, dims);
}

Outcome BiasSplitGelu(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  return WithLastDim(c, FloorDiv(c.in(0).dims[2], 2));
}

// The data's dims, with the indices' in place of one axis. Bytes hold several elements of the last axis.
Outcome GatherBlockQuantized(OpContext& c) {
  Exprs dims = c.in(0).dims;
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("gather_axis", 0), c.in(0).rank()));
  if (const int64_t bits = c.Int("bits", 4); c.in(0).dtype == DType::kUint8 && bits != 8) {
    if ((bits != 2 && bits != 4) || axis + 1 == c.in(0).rank()) return Declined("its packing is not known");
    dims.back() = dims.back() * (8 / bits);
  }
  dims.insert(dims.erase(dims.begin() + axis), c.in(1).dims.begin(), c.in(1).dims.end());
  return Shaped(c, std::move(dims));
}

Outcome CDist(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  RETURN_IF_ERROR(c.RequireRank(1, 2));
  return WithLastDim(c, c.in(1).dims[0]);
}

Outcome MurmurHash3(OpContext& c) {
  c.SetShape(0, c.Int("positive", 1) == 1 ? DType::kUint32 : DType::kInt32, c.in(0).dims);
  return Done();
}

Outcome Tokenizer(OpContext& c) {
  // With no text at all, the runtime makes up the other dims.
  Exprs dims = ProvenLe(1, Product(c.in(0).dims)) ? c.in(0).dims : Exprs(c.in(0).dims.size());
  dims.emplace_back();
  return Shaped(c, std::move(dims));
}

Outcome UnfoldTensor(OpContext& c) {
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("dim", -1), c.in(0).rank()));
  ASSIGN_OR_RETURN(const int64_t size, PositiveInt(c, "size"));
  ASSIGN_OR_RETURN(const int64_t step, PositiveInt(c, "step", 1));
  Exprs dims = c.in(0).dims;
  RETURN_IF_ERROR(c.RequireLe(size, dims[axis], "the window's size and the dim"));
  dims[axis] = FloorDiv(dims[axis] - size, step) + 1;
  dims.push_back(size);
  return Shaped(c, std::move(dims));
}

Outcome DynamicTimeWarping(OpContext& c) {
  c.SetShape(0, DType::kInt32, {2, Expr::Unknown()});
  return Done();
}

// How long a generated text gets is up to the model, and its subgraphs are left alone.
Outcome GreedySearch(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  c.SetShape(0, DType::kInt32, {c.in(0).dims[0], Expr::Unknown()});
  return Done();
}

Outcome BeamSearch(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2, 3));
  const Expr texts = c.DataDim(0, 1);
  c.SetShape(0, DType::kInt32, {c.in(0).dims[0], texts, Expr::Unknown()});
  c.SetShape(1, DType::kUndefined, {c.in(0).dims[0], texts});
  return Done();
}

constexpr ShapeRow kLayerRows[] = {
    {"BeamSearch", 2, BeamSearch, ShapeRow::kOwnType},
    {"BiasAdd", 3, SameDims},
    {"BiasDropout", 2, BiasDropout, 0, kRandom},
    {"BiasGelu", 2, SameDims},
    {"BiasSoftmax", 2, SameDims},
    {"BiasSplitGelu", 2, BiasSplitGelu},
    {"BranchwiseRMSNorm", 1, SameDims},
    {"CDist", 2, CDist},
    {"DynamicTimeWarping", 1, DynamicTimeWarping, ShapeRow::kOwnType},
    {"EmbedLayerNormalization", 1, EmbedLayerNormalization, 2},
    {"FastGelu", 1, SameDims},
    {"GatedAdd", 3, SameDims},
    {"GatedRMSNorm", 3, SameDims},
    {"GatherBlockQuantized", 3, GatherBlockQuantized, 2},
    {"Gelu", 1, SameDims},
    {"GreedySearch", 2, GreedySearch, ShapeRow::kOwnType},
    {"GroupNorm", 3, SameDims},
    {"Inverse", 1, SameDims},
    {"MoE", 3, SameDims},
    {"MurmurHash3", 1, MurmurHash3, ShapeRow::kOwnType, kStep},
    {"NGramRepeatBlock", 2, [](OpContext& c) { return Shaped(c, c.in(1).dims); }, 1},
    {"QEmbedLayerNormalization", 1, EmbedLayerNormalization, 8},
    {"QMoE", 3, SameDims},
    {"QuickGelu", 1, SameDims},
    {"Sampling", 2, GreedySearch, ShapeRow::kOwnType, kRandom},
    {"ScaledSiLU", 1, SameDims},
    {"SkipGroupNorm", 4, SkipGroupNorm},
    {"SkipLayerNormalization", 3, SkipLayerNormalization},
    {"SkipSimplifiedLayerNormalization", 3, SkipLayerNormalization},
    {"Tokenizer", 1, Tokenizer},
    {"Trilu", 1, SameDims},
    {"UnfoldTensor", 1, UnfoldTensor},
    {"WhisperBeamSearch", 2, BeamSearch, ShapeRow::kOwnType},
};

}  // namespace

void RegisterContribLayers(Registry& registry) { RegisterShapes(registry, kMicrosoft, kLayerRows); }

}  // namespace onnxfold::nn
