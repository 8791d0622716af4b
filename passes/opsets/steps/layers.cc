// Changes to pools, normalisations, recurrent layers, attention and sampling.
#include <algorithm>

#include "passes/edit/shapes.h"
#include "passes/opsets/pooling.h"
#include "passes/opsets/steps/steps.h"

namespace onnxfold::opsets {
namespace {

absl::Status DilationsDown(Speller& s, Node& node) {
  ASSIGN_OR_RETURN(const Ints dilations, ConstantList(node, "dilations"));
  if (std::ranges::count(dilations, 1) == std::ssize(dilations))
    s.rewriter().RemoveAttribute(node, "dilations");
  return absl::OkStatus();
}

// More padding at the end gives the windows that ceil_mode gives.
absl::Status FloorTheSteps(Speller& s, Node& node, const PoolWindow& window) {
  const size_t rank = window.kernel.size();
  Ints pads = window.FlooredPads();
  if (!window.pads_to_same) {
    for (size_t axis = 0; axis < rank; ++axis) {
      if (pads[rank + axis] >= window.kernel[axis])
        return Cannot("without ceil_mode its pads would outgrow its kernel");
    }
  }
  const bool grows = !std::ranges::equal(pads, window.pads, std::less_equal());
  if (grows && IntOf(node, "count_include_pad", 0) != 0) {
    // The padding that was there counts, and the new padding must not.
    Ints around = {0, 0};
    around.insert(around.end(), window.pads.begin(), window.pads.begin() + rank);
    around.insert(around.end(), 2, 0);
    around.insert(around.end(), window.pads.begin() + rank, window.pads.end());
    for (size_t i = 0; i < pads.size(); ++i) pads[i] = std::max<int64_t>(pads[i] - window.pads[i], 0);
    Value* x = node.input(0);
    s.rewriter().SetInput(
        node, 0,
        s.opset() >= 11 ? s("Pad", {x, s.List(around)}) : s("Pad", {x}, {IntsAttribute("pads", around)}));
    s.rewriter().RemoveAttribute(node, "count_include_pad");
  }
  s.rewriter().RemoveAttribute(node, "ceil_mode");
  if (window.pads_to_same) return absl::OkStatus();
  s.rewriter().RemoveAttribute(node, "auto_pad");
  s.rewriter().SetAttribute(node, IntsAttribute("pads", pads));
  return absl::OkStatus();
}

absl::Status CeilModeDown(Speller& s, Node& node) {
  RETURN_IF_ERROR(DilationsDown(s, node));
  if (IntOf(node, "ceil_mode", 0) == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const PoolWindow window, PoolWindow::Of(node));
  return FloorTheSteps(s, node, window);
}

// Before opset 22, ceil_mode also counts a window that starts in the padding.
absl::Status LastWindowDown(Speller& s, Node& node) {
  if (IntOf(node, "ceil_mode", 0) == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const PoolWindow window, PoolWindow::Of(node));
  return window.MayStartInPadding() ? FloorTheSteps(s, node, window) : absl::OkStatus();
}

absl::Status BatchNormTrainingUp(Speller& /*s*/, Node& node) {
  return node.outputs().size() == 1 ? absl::OkStatus()
                                    : Cannot("from opset 14 it has other outputs in training");
}

// Scale and bias had an entry for each group, and have one for each channel.
absl::Status GroupNormUp(Speller& s, Node& node) {
  const int64_t groups = IntOf(node, "num_groups", 0);
  if (!node.checked || groups < 1) return Cannot("its shapes are not known");
  Value* channels = s.Dim(node.input(0), 1);
  Value* group = s("Div", {s.Iota(channels), s("Div", {channels, s.List({groups})})});
  for (const int i : {1, 2}) {
    if (!HasOneElement(node.input(i)) || groups == 1)
      s.rewriter().SetInput(node, i, s.Gather(node.input(i), group));
  }
  return absl::OkStatus();
}

// The batch came second in all operands.
absl::Status BatchFirstDown(Speller& s, Node& node) {
  if (IntOf(node, "layout", 0) == 0) return absl::OkStatus();
  std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
  for (const size_t i : {0, 5, 6}) {
    if (node.input(i) != nullptr) inputs[i] = s.Transpose(inputs[i], {1, 0, 2});
  }
  std::vector<Value*> results;
  for (Value* output : s.Again(inputs)->outputs())
    results.push_back(results.empty() ? s.Transpose(output, {2, 0, 1, 3}) : s.Transpose(output, {1, 0, 2}));
  return s.ReplaceAll(results);
}

absl::Status RoiAlignUp(Speller& s, Node& node) {
  s.rewriter().SetAttribute(node, StringAttribute("coordinate_transformation_mode", "output_half_pixel"));
  return absl::OkStatus();
}

absl::Status RoiAlignDown(Speller& s, Node& node) {
  if (StringOf(node, "coordinate_transformation_mode") != "output_half_pixel")
    return Cannot("before opset 16 it has no half_pixel mode, and widens each region to a pixel");
  s.rewriter().RemoveAttribute(node, "coordinate_transformation_mode");
  return absl::OkStatus();
}

absl::Status GridSampleUp(Speller& s, Node& node) {
  const std::string_view mode = StringOf(node, "mode");
  if (mode.starts_with("bi")) s.rewriter().SetAttribute(node, StringAttribute("mode", mode.substr(2)));
  return absl::OkStatus();
}

absl::Status GridSampleDown(Speller& s, Node& node) {
  if (!HasRank(node.input(0), 4)) return Cannot("before opset 20 it takes only images");
  const std::string_view mode = StringOf(node, "mode", "linear");
  if (mode != "nearest") s.rewriter().SetAttribute(node, StringAttribute("mode", Cat("bi", mode)));
  return absl::OkStatus();
}

// A mask with fewer keys is broadcast in opset 23, and padded from 24.
absl::Status AttentionMask(Speller& s, Node& node) {
  Value* mask = node.input(3);
  if (mask == nullptr) return absl::OkStatus();
  if (!node.checked || mask->fact.rank() == 0) return Cannot("the shape of its mask is not known");
  Value* keys = s.Dim(node.input(1), node.input(1)->fact.rank() - 2);
  if (node.input(4) != nullptr) keys = s("Add", {keys, s.Dim(node.input(4), 2)});
  const std::optional<Exprs> count = keys->fact.IntElements();
  if (count && ProvenEqual(count->front(), mask->fact.dims.back())) return absl::OkStatus();
  if (s.opset() < 24) return Cannot("its mask may be shorter than its keys");
  s.rewriter().SetInput(node, 3, s("Expand", {mask, keys}));
  return absl::OkStatus();
}

absl::Status GemmRankDown(Speller& /*s*/, Node& node) {
  return HasRank(node.input(0), 2) ? absl::OkStatus() : Cannot("before opset 29 it takes only matrices");
}

// From opset 13 ONNX's checker fails on its body unless the axes are stated.
absl::Status StandardAxesUp(Speller& s, Node& node) {
  if (node.attribute("axes") == nullptr)
    s.rewriter().SetAttribute(node, IntsAttribute("axes", Ints{0, 2, 3}));
  return absl::OkStatus();
}

// ONNX Runtime's older op has no epsilon, and makes NaN of equal elements.
absl::Status EpsilonDown(Speller& /*s*/, Node& /*node*/) {
  return Cannot("before opset 29 it has no epsilon");
}

absl::Status WarnOfLostKernel(Speller& s, Node& node) {
  s.Warn(Cat("ONNX Runtime 1.32 runs ", node.op->name, " only up to opset 21"));
  return absl::OkStatus();
}

constexpr OpChange kLayerChanges[] = {
    {"AveragePool MaxPool", 10, nullptr, CeilModeDown},
    {"BatchNormalization", 14, BatchNormTrainingUp, nullptr},
    {"GRU LSTM RNN", 14, nullptr, BatchFirstDown},
    {"RoiAlign", 16, RoiAlignUp, RoiAlignDown},
    {"LpPool", 18, nullptr, CeilModeDown},
    {"AveragePool", 19, nullptr, DilationsDown},
    {"GridSample", 20, GridSampleUp, GridSampleDown},
    {"GroupNormalization", 21, GroupNormUp, nullptr},
    {"AveragePool LpPool MaxPool", 22, nullptr, LastWindowDown},
    {"Bernoulli GlobalLpPool MaxRoiPool Multinomial RandomNormal RandomNormalLike RandomUniform "
     "RandomUniformLike "
     "RoiAlign",
     22, WarnOfLostKernel, nullptr},
    {"Attention", 24, AttentionMask, AttentionMask},
    {"Gemm", 29, nullptr, GemmRankDown},
    {"MeanVarianceNormalization", 13, StandardAxesUp, nullptr},
    {"MeanVarianceNormalization", 29, nullptr, EpsilonDown},
};

}  // namespace

std::span<const OpChange> LayerChanges() { return kLayerChanges; }

}  // namespace onnxfold::opsets
