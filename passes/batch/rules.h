// How each kind of op runs on a batch. A rule gets a checked node whose operands and results have known
// ranks, and gives each result a counterpart, or says why it cannot.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "passes/batch/rows.h"

namespace onnxfold::batch {

using BatchRule = Objection (*)(Rows&, const Node&);

// By the op's name, or else by its traits.
Objection BatchNode(Rows& rows, const Node& node);

// Why not, if an input varies that is not among `data`.
Objection OnlyVarying(const Rows& rows, const Node& node, ListOf<size_t> data);
// The node on its `data` operands in that form, with the others as they are.
Objection RunIn(Form form, Rows& rows, const Node& node, ListOf<size_t> data, ListOf<Attribute> changed = {});
// For operands whose leading axes broadcast, each under the shape that `dims` has for it.
Objection RunBroadcast(Rows& rows, const Node& node, ListOf<size_t> data, std::span<const Exprs> dims,
                       bool may_join);

// axis_rules.cc
Objection Pointwise(Rows& rows, const Node& node);
Objection AlongAxis(Rows& rows, const Node& node);
Objection AllAlongAxis(Rows& rows, const Node& node);
Objection Reduction(Rows& rows, const Node& node);
Objection Cumulative(Rows& rows, const Node& node);
Objection Quantization(Rows& rows, const Node& node);
Objection OnLastAxis(Rows& rows, const Node& node);
Objection OnMatrices(Rows& rows, const Node& node);

// movement_rules.cc
Objection Transpose(Rows& rows, const Node& node);
Objection Slice(Rows& rows, const Node& node);
Objection Pad(Rows& rows, const Node& node);
Objection Tile(Rows& rows, const Node& node);
Objection Expand(Rows& rows, const Node& node);
Objection Gather(Rows& rows, const Node& node);
Objection GatherND(Rows& rows, const Node& node);
Objection ScatterND(Rows& rows, const Node& node);
Objection OneHot(Rows& rows, const Node& node);

// layer_rules.cc
Objection PerSample(Rows& rows, const Node& node);
Objection PairPerSample(Rows& rows, const Node& node);
Objection MatMul(Rows& rows, const Node& node);
Objection Gemm(Rows& rows, const Node& node);
Objection Einsum(Rows& rows, const Node& node);
Objection Recurrent(Rows& rows, const Node& node);
Objection Resize(Rows& rows, const Node& node);
Objection Attention(Rows& rows, const Node& node);
Objection RotaryEmbedding(Rows& rows, const Node& node);

}  // namespace onnxfold::batch
