// Gathers and scatters whose indices list every position once, in order.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/shape/rules.h"

namespace onnxfold {
namespace {

bool TakeUpdates(Rewriter& r, Node& scatter) { return r.Replace(scatter.output(), scatter.input(2)); }

bool ReplaceByView(Rewriter& r, Node& gather) {
  const Fact& result = gather.output()->fact;
  return r.Replace(gather.output(), result.has_shape() ? r.EmitView(gather.input(0), result.dims) : nullptr);
}

// Whether it has the shape of one coordinate of a grid of indices.
bool IsColumnOf(const Fact& column, const Fact& grid) {
  const size_t outer = grid.dims.size() - 1;
  return column.rank() == grid.rank() && column.dims.back() == 1 &&
         ProvenEqual(std::span(column.dims).first(outer), std::span(grid.dims).first(outer));
}

// Whether `indices` counts 0, 1, 2... along `axis`, whatever its other axes are.
bool CountsAlong(const Fact& indices, int axis, ExprPool& pool) {
  if (!indices.has_shape() || axis >= indices.rank()) return false;
  const Expr length = indices.dims[axis];
  if (indices.formula.known())
    return ProvenEqual(indices.formula, pool.Index(indices.rank() - 1 - axis, length));
  if (length == 1 && indices.splat) return indices.splat.ReadInts()[0] == 0;
  if (!indices.constant || indices.constant.is_deferred() || indices.constant.count() == 0) return false;
  const std::optional<Ints> values = indices.IntConstants();
  if (!values) return false;
  const int64_t stride = Product(std::span(indices.dims).subspan(axis + 1)).value();
  for (int64_t i = 0; i < std::ssize(*values); ++i) {
    if ((*values)[i] != i / stride % length.value()) return false;
  }
  return true;
}

// Whether constant indices of any shape are 0 to `length` - 1 in row-major order, counted from either end.
bool CountsUpTo(const Fact& indices, Expr length) {
  const std::optional<Ints> values = indices.StaticCount() == length ? indices.IntConstants() : std::nullopt;
  int64_t next = 0;
  return values && std::ranges::all_of(*values, [&](int64_t value) {
           const int64_t wanted = next++;
           return value == wanted || value == wanted - std::ssize(*values);
         });
}

// Whether the tuples of constant indices are the positions of `box`, in row-major order.
bool CountsThrough(const Fact& indices, std::span<const Expr> box) {
  const std::optional<Ints> shape = ToInts(box);
  const int64_t depth = std::ssize(box);
  if (!shape || depth == 0 || indices.StaticCount() != Product(box) * depth) return false;
  const std::optional<Ints> values = indices.IntConstants();
  for (int64_t row = 0; values && row < std::ssize(*values) / depth; ++row) {
    int64_t rest = row;
    for (int64_t axis = depth - 1; axis >= 0; rest /= (*shape)[axis--]) {
      if ((*values)[row * depth + axis] != rest % (*shape)[axis]) return false;
    }
  }
  return values.has_value();
}

bool RemoveWholeGather(Rewriter& r, Node& node) {
  const Fact& data = node.input(0)->fact;
  const Fact& indices = node.input(1)->fact;
  const std::optional<int> axis = AxisIn(IntOf(node, "axis", 0), data.rank());
  if (!axis || data.constant) return false;
  const Expr length = data.dims[*axis];
  if (!IsShapeArithmetic(node.output()) && CountsUpTo(indices, length)) return ReplaceByView(r, node);
  for (int along = 0; along < indices.rank(); ++along) {
    if (!ProvenEqual(indices.dims[along], length) ||
        std::ranges::count(indices.dims, Expr(1)) < indices.rank() - 1 ||
        !ProvenEqual(Product(indices.dims), length) || !CountsAlong(indices, along, r.model().exprs)) {
      continue;
    }
    return ReplaceByView(r, node);
  }
  return false;
}

// As PyTorch writes `mask[batch_index, key_index]`: a grid that lists every position in order.
bool RemoveWholeGatherND(Rewriter& r, Node& node) {
  const Fact& data = node.input(0)->fact;
  const Fact& grid = node.input(1)->fact;
  if (grid.constant && !data.constant && grid.rank() > 0 && IntOf(node, "batch_dims", 0) == 0) {
    const int64_t length = grid.dims.back().value();
    return length <= data.rank() &&
           CountsThrough(grid, std::span(data.dims).first(static_cast<size_t>(length))) &&
           ReplaceByView(r, node);
  }
  const Node* concat = ProducerOf(node.input(1), "Concat");
  if (node.output() == nullptr || concat == nullptr || !data.has_shape() || !grid.has_shape()) return false;
  const size_t depth = concat->inputs().size();
  if (IntOf(node, "batch_dims", 0) != 0 || grid.rank() < 1 ||
      grid.dims.back() != static_cast<int64_t>(depth) || depth > data.dims.size()) {
    return false;
  }
  size_t matched = 0;
  for (int axis = 0; axis + 1 < grid.rank(); ++axis) {
    const bool matches = matched < depth && IsColumnOf(concat->input(matched)->fact, grid) &&
                         ProvenEqual(grid.dims[axis], data.dims[matched]) &&
                         CountsAlong(concat->input(matched)->fact, axis, r.model().exprs);
    if (!matches && grid.dims[axis] != 1) return false;
    matched += matches ? 1 : 0;
  }
  return matched == depth && ReplaceByView(r, node);
}

// The last axis of ScatterND's indices holds one coordinate for each axis before it.
bool ListsEveryPosition(const Value& indices, ExprPool& pool) {
  const Fact& fact = indices.fact;
  const int depth = fact.rank() - 1;
  if (depth < 1 || fact.dims.back() != depth) return false;
  if (depth == 1) return CountsAlong(fact, 0, pool);
  if (fact.constant) return CountsThrough(fact, std::span(fact.dims).first(depth));
  const Node* concat = ProducerOf(&indices, "Concat");
  if (concat == nullptr || std::ssize(concat->inputs()) != depth) return false;
  for (int axis = 0; axis < depth; ++axis) {
    const Fact& column = concat->input(axis)->fact;
    if (!IsColumnOf(column, fact) || !CountsAlong(column, axis, pool)) return false;
  }
  return true;
}

bool RemoveWholeScatter(Rewriter& r, Node& node) {
  const Fact& data = node.input(0)->fact;
  const Fact& indices = node.input(1)->fact;
  const Fact& updates = node.input(2)->fact;
  if (node.output() == nullptr || !data.has_shape() || !indices.has_shape() || !updates.has_shape())
    return false;
  if (StringOf(node, "reduction", "none") != "none" || !ProvenEqual(data.dims, updates.dims)) return false;
  if (node.Is("ScatterND")) {
    const size_t depth = indices.dims.size() - 1;
    return depth <= data.dims.size() &&
           ProvenEqual(std::span(indices.dims).first(depth), std::span(data.dims).first(depth)) &&
           ListsEveryPosition(*node.input(1), r.model().exprs) && TakeUpdates(r, node);
  }
  const std::optional<int> axis = AxisIn(IntOf(node, "axis", 0), data.rank());
  return axis && ProvenEqual(data.dims, indices.dims) && CountsAlong(indices, *axis, r.model().exprs) &&
         TakeUpdates(r, node);
}

}  // namespace

void AddWholeIndexingRules(Pipeline& pipeline) {
  constexpr std::string_view kName = "remove-whole-gather";
  constexpr std::string_view kSummary = "Replaces a gather that reads every element in order by a view";
  pipeline.rules.push_back({.name = kName,
                            .summary = kSummary,
                            .roots = {"Gather"},
                            .apply = RemoveWholeGather,
                            .numerics = Numerics::kExact,
                            .former_name = "remove-full-gather"});
  pipeline.rules.push_back({kName, kSummary, {"GatherND"}, RemoveWholeGatherND, Numerics::kExact});
  pipeline.rules.push_back({"remove-whole-scatter",
                            "Replaces a scatter that overwrites every element by its updates",
                            {"ScatterND", "ScatterElements"},
                            RemoveWholeScatter,
                            Numerics::kExact});
}

}  // namespace onnxfold
