// Ops that return their input at every size.
#include <algorithm>

#include "passes/match.h"
#include "passes/rewriter.h"
#include "passes/shape/rules.h"

namespace onnxfold {
namespace {

bool KeepsShape(const Node& node) {
  const Value* input = node.input(0);
  const Value* output = node.output();
  return input != nullptr && output != nullptr && input->fact.has_shape() && output->fact.has_shape() &&
         ProvenEqual(input->fact.dims, output->fact.dims);
}

bool Bypass(Rewriter& r, Node& node, int input = 0) {
  r.Replace(node.output(), node.input(input));
  return true;
}

bool RemoveIdentity(Rewriter& r, Node& node) {
  Value* output = node.output();
  if (output == nullptr || IsNeededAsOutput(node)) return false;
  return Bypass(r, node);
}

// A view, Expand or Tile that keeps the shape has moved nothing.
bool RemoveIfShapeIsKept(Rewriter& r, Node& node) { return KeepsShape(node) && Bypass(r, node); }

// Going forward, a slice as long as its input is all of it.
bool RemoveWholeSlice(Rewriter& r, Node& node) {
  if (!KeepsShape(node)) return false;
  const std::optional<Ints> steps = IntsOf(node, "", 4);
  return steps && std::ranges::all_of(*steps, [](int64_t step) { return step > 0; }) && Bypass(r, node);
}

bool RemoveZeroPad(Rewriter& r, Node& node) {
  const std::optional<Ints> pads = IntsOf(node, "pads", 1);
  return node.output() != nullptr && pads && !pads->empty() &&
         std::ranges::count(*pads, 0) == std::ssize(*pads) && Bypass(r, node);
}

// At a scale of 1 these transforms map each position to itself, where every mode reads just that element.
bool RemoveUnitResize(Rewriter& r, Node& node) {
  if (!KeepsShape(node)) return false;
  const std::string_view transform = StringOf(node, "coordinate_transformation_mode", "half_pixel");
  if (transform == "tf_crop_and_resize" || transform == "tf_half_pixel_for_nn") return false;
  if (StringOf(node, "keep_aspect_ratio_policy", "stretch") != "stretch") return false;
  // A scale such as 1.01 keeps a short axis's length, and still moves its samples.
  const Value* scales = node.input(node.inputs().size() == 2 ? 1 : 2);
  const bool by_sizes = node.input(3) != nullptr && (scales == nullptr || scales->fact.StaticCount() == 0);
  return (by_sizes || UniformNumber(scales) == 1.0) && Bypass(r, node);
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

bool RemoveWholeGather(Rewriter& r, Node& node) {
  const Fact& indices = node.input(1)->fact;
  return KeepsShape(node) && indices.rank() == 1 && CountsAlong(indices, 0, r.model().exprs) &&
         Bypass(r, node);
}

// The last axis of ScatterND's indices holds one coordinate for each axis before it.
bool ListsEveryPosition(const Value& indices, ExprPool& pool) {
  const Fact& fact = indices.fact;
  const int depth = fact.rank() - 1;
  if (depth < 1 || fact.dims.back() != depth) return false;
  if (depth == 1) return CountsAlong(fact, 0, pool);
  if (const std::optional<Ints> values = fact.IntConstants()) {
    const Ints shape = *fact.StaticShape();
    for (int64_t row = 0; row < std::ssize(*values) / depth; ++row) {
      int64_t rest = row;
      for (int axis = depth - 1; axis >= 0; rest /= shape[axis--]) {
        if ((*values)[row * depth + axis] != rest % shape[axis]) return false;
      }
    }
    return true;
  }
  const Node* concat = ProducerOf(&indices, "Concat");
  if (concat == nullptr || std::ssize(concat->inputs()) != depth) return false;
  for (int axis = 0; axis < depth; ++axis) {
    const Fact& column = concat->input(axis)->fact;
    const bool is_column =
        column.rank() == fact.rank() && column.dims.back() == 1 &&
        ProvenEqual(std::span(column.dims).first(depth), std::span(fact.dims).first(depth));
    if (!is_column || !CountsAlong(column, axis, pool)) return false;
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
           ListsEveryPosition(*node.input(1), r.model().exprs) && Bypass(r, node, 2);
  }
  const int64_t axis = IntOf(node, "axis", 0);
  return ProvenEqual(data.dims, indices.dims) &&
         CountsAlong(indices, static_cast<int>(axis < 0 ? axis + data.rank() : axis), r.model().exprs) &&
         Bypass(r, node, 2);
}

}  // namespace

void AddNoOpRules(Pipeline& pipeline) {
  constexpr std::string_view kName = "remove-no-ops";
  constexpr std::string_view kSummary =
      "Removes a view, Expand, Tile, Slice, Pad, Resize or Gather that changes nothing at any size";
  pipeline.rules.insert(pipeline.rules.end(),
                        {
                            {"remove-identity", "Removes Identity", {"Identity"}, RemoveIdentity},
                            {kName,
                             kSummary,
                             {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Expand", "Tile"},
                             RemoveIfShapeIsKept},
                            {kName, kSummary, {"Slice"}, RemoveWholeSlice},
                            {kName, kSummary, {"Pad"}, RemoveZeroPad},
                            {kName, kSummary, {"Resize"}, RemoveUnitResize},
                            {kName, kSummary, {"Gather"}, RemoveWholeGather},
                            {"remove-whole-scatter",
                             "Replaces a scatter that overwrites every element by its updates",
                             {"ScatterND", "ScatterElements"},
                             RemoveWholeScatter},
                        });
}

}  // namespace onnxfold
