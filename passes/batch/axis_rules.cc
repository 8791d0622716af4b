// Batching rules for ops whose elements meet along no axis, or along some that the node names.
#include <algorithm>
#include <numeric>

#include "passes/batch/rules.h"
#include "passes/edit/match.h"
#include "passes/edit/shapes.h"

namespace onnxfold::batch {
namespace {

std::vector<size_t> AllInputsOf(const Node& node) {
  std::vector<size_t> positions(node.inputs().size());
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

// ONNX Runtime's ops in ONNX's domain have no signature, and normalise the last axis.
std::optional<int> AxisOf(const Rows& rows, const Node& node, int64_t otherwise) {
  const Signature* signature = rows.rewriter().evaluator().SignatureOf(*node.op);
  const AttributeSignature* formal = signature != nullptr ? signature->attribute("axis") : nullptr;
  if (formal != nullptr && formal->has_default) otherwise = formal->value.i;
  return AxisIn(IntOf(node, "axis", otherwise), node.input(0)->fact.rank());
}

// Sound: the entries of the axes before `axis` do not meet.
Objection RunAlong(std::optional<int> axis, Rows& rows, const Node& node, ListOf<size_t> data) {
  if (!axis) return "its axis is out of range";
  const Exprs& dims = DimsOf(node.input(0));
  bool may_join = *axis > 0;
  for (size_t i = 1; i < node.inputs().size(); ++i) {
    if (node.input(i) == nullptr || DimsOf(node.input(i)).size() != dims.size()) continue;
    may_join &= ProvenEqual(DimsOf(node.input(i))[0], std::ranges::count(data, i) > 0 ? dims[0] : 1);
  }
  if (may_join) return RunIn(Form::kJoined, rows, node, data);
  return RunIn(Form::kStacked, rows, node, data, {IntAttribute("axis", *axis + 1)});
}

// Sound: the op sees only the last `count` axes.
Objection RunOnLastAxes(int count, Rows& rows, const Node& node) {
  return RunIn(node.input(0)->fact.rank() > count ? Form::kJoined : Form::kStacked, rows, node, {0});
}

}  // namespace

Objection Pointwise(Rows& rows, const Node& node) {
  if (!node.Has(kBroadcasts) && node.inputs().size() > 1) {
    if (Objection objection = OnlyVarying(rows, node, {0})) return objection;
  }
  std::vector<Exprs> dims;
  for (const Value* input : node.inputs()) dims.push_back(input != nullptr ? DimsOf(input) : Exprs());
  return RunBroadcast(rows, node, AllInputsOf(node), dims, true);
}

Objection AlongAxis(Rows& rows, const Node& node) {
  return RunAlong(AxisOf(rows, node, -1), rows, node, {0});
}

Objection AllAlongAxis(Rows& rows, const Node& node) {
  return RunAlong(AxisOf(rows, node, 0), rows, node, AllInputsOf(node));
}

Objection Quantization(Rows& rows, const Node& node) {
  if (IntOf(node, "block_size", 0) != 0) return "it quantises in blocks";
  if (HasOneElement(node.input(1))) return RunIn(Form::kJoined, rows, node, {0});
  return RunAlong(AxisOf(rows, node, 1), rows, node, {0});
}

Objection Reduction(Rows& rows, const Node& node) {
  std::optional<Ints> axes = IntsOf(node, "axes", 1);
  if (!axes) return "its axes are not constant";
  if (axes->empty() && IntOf(node, "noop_with_empty_axes", 0) != 0)
    return RunIn(Form::kJoined, rows, node, {0});
  const int rank = std::max(node.input(0)->fact.rank(), 1);
  if (axes->empty()) {
    axes->resize(static_cast<size_t>(rank));
    std::iota(axes->begin(), axes->end(), 0);
  }
  for (int64_t& axis : *axes) axis += axis < 0 ? rank : 0;
  const Form form = std::ranges::count(*axes, 0) == 0 ? Form::kJoined : Form::kStacked;
  if (form == Form::kJoined) return RunIn(form, rows, node, {0});
  for (int64_t& axis : *axes) ++axis;
  Value* operand = rows.In(form, node.input(0), WithRank(DimsOf(node.input(0)), rank));
  Value* result = rows.rewriter().EmitWithAxes(node.op->name, operand, *axes,
                                               {IntAttribute("keepdims", IntOf(node, "keepdims", 1))});
  rows.SetVarying(node.output(), NamedAfter(node, result));
  return std::nullopt;
}

Objection Cumulative(Rows& rows, const Node& node) {
  const std::optional<Ints> given = IntsOf(node, "", 1);
  const std::optional<int> axis =
      given && given->size() == 1 ? AxisIn(given->front(), node.input(0)->fact.rank()) : std::nullopt;
  if (!axis) return "its axis is not constant";
  if (*axis > 0) return RunIn(Form::kJoined, rows, node, {0});
  Value* second = rows.rewriter().Constant(Tensor::FromInts(node.input(1)->fact.dtype, {}, Ints{1}));
  rows.SetResults(node, rows.Like(node, {rows.In(Form::kStacked, node.input(0)), second}));
  return std::nullopt;
}

Objection OnLastAxis(Rows& rows, const Node& node) { return RunOnLastAxes(1, rows, node); }
Objection OnMatrices(Rows& rows, const Node& node) { return RunOnLastAxes(2, rows, node); }

}  // namespace onnxfold::batch
