// Batching rules for ops that move, repeat or pick elements.
#include <algorithm>
#include <array>
#include <numeric>

#include "passes/batch/rules.h"
#include "passes/edit/match.h"
#include "passes/edit/shapes.h"

namespace onnxfold::batch {
namespace {

// The axes that a list of `count` settings is for, counted from the front. Empty if they are not constant.
Ints AxesOfSettings(const Node& node, int input, int64_t count) {
  std::optional<Ints> axes = IntsOf(node, "axes", input);
  if (!axes || count < 0) return {};
  if (axes->empty()) {
    axes->resize(static_cast<size_t>(count));
    std::iota(axes->begin(), axes->end(), 0);
  }
  for (int64_t& axis : *axes) axis += axis < 0 ? node.input(0)->fact.rank() : 0;
  return *axes;
}

Ints MovedUp(Ints axes) {
  for (int64_t& axis : axes) ++axis;
  return axes;
}

Exprs WithFirst(Expr first, std::span<const Expr> rest) {
  Exprs all = {first};
  all.insert(all.end(), rest.begin(), rest.end());
  return all;
}

// Sound: with both stacked and flattened around the axis, each row's indices pick from that row.
Value* GatherWithinRows(Rows& rows, const Node& node, size_t axis) {
  const std::span<const Expr> dims = DimsOf(node.input(0));
  const Exprs around = {Product(dims.first(axis)), dims[axis], Product(dims.subspan(axis + 1))};
  const Expr count = Product(DimsOf(node.input(1)));
  Value* indices = rows.Repeated(rows.In(Form::kStacked, node.input(1), Exprs{1, count, 1}),
                                 Exprs{rows.batch(), around[0], count, around[2]});
  return rows.rewriter().Emit("GatherElements", {rows.In(Form::kStacked, node.input(0), around), indices},
                              {IntAttribute("axis", 2)});
}

}  // namespace

// Sound: where an axis of 1 stands does not change the order of the elements, so the batch may take its
// place.
Objection Transpose(Rows& rows, const Node& node) {
  const Exprs& dims = DimsOf(node.input(0));
  Ints order = IntsOf(node, "perm").value_or(Ints());
  for (int64_t axis = order.empty() ? std::ssize(dims) : 0; axis-- > 0;) order.push_back(axis);
  const Form form = !dims.empty() && (order[0] == 0 || dims[0] == 1) ? Form::kJoined : Form::kStacked;
  if (form == Form::kStacked) order = MovedUp(order);
  order.erase(std::remove(order.begin(), order.end(), 0), order.end());
  order.insert(order.begin(), 0);
  return RunIn(form, rows, node, {0}, {IntsAttribute("perm", order)});
}

Objection Slice(Rows& rows, const Node& node) {
  const Value* starts = node.input(1);
  const Ints axes = AxesOfSettings(
      node, 3,
      starts != nullptr ? starts->fact.StaticCount() : std::ssize(IntsOf(node, "starts").value_or(Ints())));
  if (axes.empty()) return "its axes are not constant";
  if (std::ranges::count(axes, 0) == 0) return RunIn(Form::kJoined, rows, node, {0});
  if (starts == nullptr)
    return RunIn(Form::kStacked, rows, node, {0}, {IntsAttribute("axes", MovedUp(axes))});
  if (Objection objection = OnlyVarying(rows, node, {0})) return objection;
  std::vector<Value*> operands = rows.Operands(node);
  operands.resize(std::max<size_t>(operands.size(), 4));
  operands[0] = rows.In(Form::kStacked, node.input(0));
  operands[3] =
      rows.rewriter().Constant(Tensor::FromInts(starts->fact.dtype, Ints{std::ssize(axes)}, MovedUp(axes)));
  rows.SetResults(node, rows.Like(node, operands));
  return std::nullopt;
}

Objection Pad(Rows& rows, const Node& node) {
  if (Objection objection = OnlyVarying(rows, node, {0})) return objection;
  std::optional<Exprs> pads = node.input(1) != nullptr ? node.input(1)->fact.IntElements()
                                                       : ToExprs(IntsOf(node, "pads").value_or(Ints()));
  const Ints axes = AxesOfSettings(node, 3, pads ? std::ssize(*pads) / 2 : -1);
  if (axes.empty() || axes.size() * 2 != pads->size()) return "its pads are not known";
  const auto first = static_cast<size_t>(std::ranges::find(axes, 0) - axes.begin());
  if (first == axes.size() || ((*pads)[first] == 0 && (*pads)[first + axes.size()] == 0))
    return RunIn(Form::kJoined, rows, node, {0});
  std::vector<Value*> operands = rows.Operands(node);
  if (node.input(3) != nullptr) {
    operands[3] = rows.rewriter().IntVector(MovedUp(axes));
  } else {
    pads->insert(pads->begin() + axes.size(), 0);
    pads->insert(pads->begin(), 0);
    if (node.input(1) == nullptr)
      return RunIn(Form::kStacked, rows, node, {0}, {IntsAttribute("pads", ToInts(*pads).value_or(Ints()))});
    operands[1] = rows.Numbers(*pads);
  }
  operands[0] = rows.In(Form::kStacked, node.input(0));
  rows.SetResults(node, rows.Like(node, operands));
  return std::nullopt;
}

Objection Tile(Rows& rows, const Node& node) {
  if (Objection objection = OnlyVarying(rows, node, {0})) return objection;
  const std::optional<Exprs> repeats = node.input(1)->fact.IntElements();
  if (!repeats) return "its repeats are not known";
  if (!repeats->empty() && repeats->front() == 1) return RunIn(Form::kJoined, rows, node, {0});
  rows.SetResults(
      node, rows.Like(node, {rows.In(Form::kStacked, node.input(0)), rows.Numbers(WithFirst(1, *repeats))}));
  return std::nullopt;
}

Objection Expand(Rows& rows, const Node& node) {
  if (Objection objection = OnlyVarying(rows, node, {0})) return objection;
  const int rank = std::max(node.output()->fact.rank(), 1);
  const Exprs from = WithRank(DimsOf(node.input(0)), rank);
  Exprs to = WithRank(DimsOf(node.output()), rank);
  const Form form = ProvenEqual(from[0], to[0]) ? Form::kJoined : Form::kStacked;
  if (form == Form::kStacked) to = WithFirst(1, to);
  to[0] = to[0] * rows.batch();
  rows.SetVarying(node.output(), NamedAfter(node, rows.Repeated(rows.In(form, node.input(0), from), to)));
  return std::nullopt;
}

Objection Gather(Rows& rows, const Node& node) {
  Value* data = node.input(0);
  Value* indices = node.input(1);
  const std::optional<int> given = AxisIn(IntOf(node, "axis", 0), data->fact.rank());
  if (!given) return "its axis is out of range";
  const auto axis = static_cast<size_t>(*given);
  Value* result = nullptr;
  if (!rows.Varies(data)) {
    Exprs dims = DimsOf(node.output());
    if (DimsOf(indices).empty()) dims.insert(dims.begin() + axis, 1);
    result = rows.FromJoinedAt(
        axis, rows.Like(node, {rows.Counterpart(data), rows.In(Form::kJoined, indices)}).output(), dims);
  } else if (DimsOf(data)[axis] == 1 && HasOneElement(indices)) {
    // Any index that is in range picks the only entry.
    result = rows.Counterpart(data);
  } else if (rows.Varies(indices)) {
    result = NamedAfter(node, GatherWithinRows(rows, node, axis));
  } else {
    return axis > 0 ? RunIn(Form::kJoined, rows, node, {0})
                    : RunIn(Form::kStacked, rows, node, {0}, {IntAttribute("axis", 1)});
  }
  rows.SetVarying(node.output(), result);
  return std::nullopt;
}

Objection GatherND(Rows& rows, const Node& node) {
  const int64_t batch_dims = IntOf(node, "batch_dims", 0);
  if (batch_dims == 0 && !rows.Varies(node.input(0))) return RunIn(Form::kStacked, rows, node, {1});
  return RunIn(Form::kStacked, rows, node, {0, 1}, {IntAttribute("batch_dims", batch_dims + 1)});
}

// Sound: each index gets its row's number in front.
Objection ScatterND(Rows& rows, const Node& node) {
  Rewriter& r = rows.rewriter();
  const auto scalar = [&](Expr number) { return rows.Numbers({&number, 1}, 0); };
  Value* indices = rows.In(Form::kStacked, node.input(1));
  Exprs column = DimsOf(indices);
  column.back() = 1;
  Value* numbers = r.Emit("Range", {scalar(0), scalar(rows.batch()), scalar(1)});
  numbers = rows.Repeated(rows.View(numbers, WithFirst(rows.batch(), Exprs(column.size() - 1, 1))), column);
  Value* whole = r.Emit("Concat", {numbers, indices}, {IntAttribute("axis", std::ssize(column) - 1)});
  rows.SetResults(node, rows.Like(node, {rows.In(Form::kStacked, node.input(0)), whole,
                                         rows.In(Form::kStacked, node.input(2))}));
  return std::nullopt;
}

Objection OneHot(Rows& rows, const Node& node) {
  const std::optional<int> axis = AxisIn(IntOf(node, "axis", -1), node.output()->fact.rank());
  if (!axis) return "its axis is out of range";
  return *axis > 0 ? RunIn(Form::kJoined, rows, node, {0})
                   : RunIn(Form::kStacked, rows, node, {0}, {IntAttribute("axis", 1)});
}

}  // namespace onnxfold::batch
