// Ops that return their input at every size.
#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/shape/rules.h"

namespace onnxfold {
namespace {

bool KeepsShape(const Node& node) {
  const Value* input = node.input(0);
  const Value* output = node.output();
  return input != nullptr && output != nullptr && input->fact.has_shape() && output->fact.has_shape() &&
         ProvenEqual(input->fact.dims, output->fact.dims);
}

bool RemoveIdentity(Rewriter& r, Node& node) {
  Value* output = node.output();
  if (output == nullptr || IsNeededAsOutput(node)) return false;
  return r.Replace(node, node.input(0));
}

// A view, Expand or Tile that keeps the shape has moved nothing.
bool RemoveIfShapeIsKept(Rewriter& r, Node& node) {
  return KeepsShape(node) && r.Replace(node, node.input(0));
}

// Going forward, a slice as long as its input is all of it.
bool RemoveWholeSlice(Rewriter& r, Node& node) {
  if (!KeepsShape(node)) return false;
  const std::optional<Ints> steps = IntsOf(node, "", 4);
  return steps && std::ranges::all_of(*steps, [](int64_t step) { return step > 0; }) &&
         r.Replace(node, node.input(0));
}

bool RemoveZeroPad(Rewriter& r, Node& node) {
  const std::optional<Ints> pads = IntsOf(node, "pads", 1);
  return node.output() != nullptr && pads && !pads->empty() &&
         std::ranges::count(*pads, 0) == std::ssize(*pads) && r.Replace(node, node.input(0));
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
  return (by_sizes || UniformNumber(scales) == 1.0) && r.Replace(node, node.input(0));
}

}  // namespace

void AddNoOpRules(Pipeline& pipeline) {
  constexpr std::string_view kName = "remove-no-ops";
  constexpr std::string_view kSummary =
      "Removes a view, Expand, Tile, Slice, Pad or Resize that changes nothing at any size";
  pipeline.rules.insert(
      pipeline.rules.end(),
      {
          {.name = "remove-identity",
           .summary = "Removes Identity",
           .roots = {"Identity"},
           .apply = RemoveIdentity,
           .numerics = Numerics::kExact,
           .takes_unchecked = true},
          {kName, kSummary, {kView, "Expand", "Tile"}, RemoveIfShapeIsKept, Numerics::kExact},
          {kName, kSummary, {"Slice"}, RemoveWholeSlice, Numerics::kExact},
          {kName, kSummary, {"Pad"}, RemoveZeroPad, Numerics::kExact},
          {kName, kSummary, {"Resize"}, RemoveUnitResize, Numerics::kExact},
      });
}

}  // namespace onnxfold
