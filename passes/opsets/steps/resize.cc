// From Upsample to the Resize of today.
#include <algorithm>
#include <cmath>

#include "passes/edit/numbers.h"
#include "passes/opsets/steps/steps.h"

namespace onnxfold::opsets {
namespace {

constexpr std::string_view kCoordinates = "coordinate_transformation_mode";
constexpr int kRegionInput = 1;
constexpr int kScalesInput = 2;
constexpr int kSizesInput = 3;

Value* FloatList(Speller& s, std::span<const double> numbers, DType type = DType::kFloat) {
  return s.rewriter().Constant(RealTensor(type, Ints{std::ssize(numbers)}, numbers));
}

// An empty list stands for one that is left out.
Value* GivenList(const Node& node, int input) {
  Value* list = node.input(input);
  return list != nullptr && list->fact.StaticCount() != 0 ? list : nullptr;
}

std::optional<std::vector<double>> ConstantScales(const Value* scales) {
  return scales != nullptr && scales->fact.constant ? std::optional(ReadReals(scales->fact.constant))
                                                    : std::nullopt;
}

bool IsWhole(double number) { return number == std::floor(number); }

// Of a Resize from opset 11 on: its own, or those that its sizes amount to. Empty if they are not known.
std::vector<double> ScalesOf(const Node& node) {
  if (GivenList(node, kSizesInput) == nullptr)
    return ConstantScales(node.input(kScalesInput)).value_or(std::vector<double>());
  const Fact& from = node.input(0)->fact;
  const Fact& to = node.output()->fact;
  std::vector<double> scales;
  for (size_t i = 0; from.dims.size() == to.dims.size() && i < from.dims.size(); ++i) {
    const std::optional<Expr> whole = ExactQuotient(to.dims[i], from.dims[i]);
    if (whole && whole->is_constant()) {
      scales.push_back(static_cast<double>(whole->value()));
    } else if (from.dims[i].is_constant() && to.dims[i].is_constant()) {
      scales.push_back(static_cast<double>(to.dims[i].value()) / static_cast<double>(from.dims[i].value()));
    } else {
      return {};
    }
  }
  return scales;
}

absl::Status UpsampleScalesUp(Speller& s, Node& node) {
  const std::span<const float> scales = node.attribute("scales")->floats;
  s.rewriter().SetInput(node, 1, FloatList(s, std::vector<double>(scales.begin(), scales.end())));
  s.rewriter().RemoveAttribute(node, "scales");
  return absl::OkStatus();
}

absl::Status UpsampleScalesDown(Speller& s, Node& node) {
  const std::optional<std::vector<double>> scales = ConstantScales(node.input(1));
  if (!scales) return Cannot("its input 'scales' is not constant");
  const std::vector<float> floats(scales->begin(), scales->end());
  s.rewriter().SetAttribute(node, {.name = "scales", .type = AttributeType::kFloats, .floats = floats});
  s.rewriter().SetInput(node, 1, nullptr);
  return absl::OkStatus();
}

// A Resize of opset 11 that samples as the older ones do.
Value* AsymmetricResize(Speller& s, const Node& node, Value* x, Value* scales, std::string_view rounding) {
  const std::string_view mode = StringOf(node, "mode", "nearest");
  std::vector<Attribute> attributes = {StringAttribute("mode", mode),
                                       StringAttribute(kCoordinates, "asymmetric")};
  if (mode == "nearest") attributes.push_back(StringAttribute("nearest_mode", rounding));
  const OpType* op = s.rewriter().model().OpAt("Resize", 11);
  return s.rewriter().EmitNode(op, {x, FloatList(s, {}), scales}, attributes, 1)->output();
}

// It passes opset 10 by where it can, since only here is it known never to shrink.
absl::Status UpsampleUp(Speller& s, Node& node) {
  if (TargetOpset(s.rewriter().settings()) > s.opset())
    return s.Replace(AsymmetricResize(s, node, node.input(0), node.input(1), "floor"));
  node.op = s.rewriter().model().OpAt("Resize", s.opset());
  return absl::OkStatus();
}

absl::Status UpsampleDown(Speller& s, Node& node) {
  const std::optional<std::vector<double>> scales = ConstantScales(node.input(1));
  if (!scales || std::ranges::any_of(*scales, [](double scale) { return scale < 1; }))
    return Cannot("it may shrink, which Upsample cannot");
  node.op = s.rewriter().model().OpAt("Upsample", s.opset());
  return absl::OkStatus();
}

// In opset 10, ONNX Runtime rounds a position down where an axis grows, and up where it shrinks.
absl::Status ResizeSamplingUp(Speller& s, Node& node) {
  Value* x = node.input(0);
  Value* scales = node.input(1);
  const std::optional<std::vector<double>> known = ConstantScales(scales);
  const bool grows = !known || std::ranges::any_of(*known, [](double scale) { return scale > 1; });
  const bool shrinks = !known || std::ranges::any_of(*known, [](double scale) { return scale < 1; });
  if (StringOf(node, "mode", "nearest") != "nearest" || !grows || !shrinks)
    return s.Replace(AsymmetricResize(s, node, x, scales, shrinks ? "ceil" : "floor"));
  Value* one = s.Number(1, DType::kFloat);
  Value* shrunk = AsymmetricResize(s, node, x, s("Min", {scales, one}), "ceil");
  return s.Replace(AsymmetricResize(s, node, shrunk, s("Max", {scales, one}), "floor"));
}

absl::Status ResizeSamplingDown(Speller& s, Node& node) {
  const std::string_view mode = StringOf(node, "mode", "nearest");
  const std::string_view coordinates = StringOf(node, kCoordinates, "half_pixel");
  const std::string_view rounding = StringOf(node, "nearest_mode", "round_prefer_floor");
  const std::vector<double> scales = ScalesOf(node);
  const auto all = [&](auto test) { return !scales.empty() && std::ranges::all_of(scales, test); };
  bool is_same = coordinates == "asymmetric" && mode == "linear";
  if (mode == "nearest" && coordinates == "asymmetric") {
    is_same = (rounding == "floor" && all([](double scale) { return scale >= 1; })) ||
              (rounding == "ceil" && all([](double scale) { return scale <= 1; }));
  } else if (mode == "nearest" && coordinates.ends_with("half_pixel")) {
    is_same = rounding.starts_with("round") && all(IsWhole);
  }
  const bool by_sizes = GivenList(node, kSizesInput) != nullptr;
  if (!is_same || (by_sizes && !all([](double scale) { return IsWhole(scale * 256); })))
    return Cannot("before opset 11 it samples only in the asymmetric way, by scales");
  return s.Replace(
      s.Again({node.input(0), by_sizes ? FloatList(s, scales) : node.input(kScalesInput)})->output());
}

absl::Status ResizeListsUp(Speller& s, Node& node) {
  if (StringOf(node, kCoordinates) == "tf_half_pixel_for_nn") {
    // Half a pixel on and then down is the nearest, with a tie going up.
    if (StringOf(node, "mode", "nearest") != "nearest" || StringOf(node, "nearest_mode") != "floor")
      return Cannot("from opset 13 it has no tf_half_pixel_for_nn");
    s.rewriter().SetAttribute(node, StringAttribute(kCoordinates, "half_pixel"));
    s.rewriter().SetAttribute(node, StringAttribute("nearest_mode", "round_prefer_ceil"));
  }
  for (const int i : {kSizesInput, kScalesInput, kRegionInput})
    s.rewriter().SetInput(node, i, GivenList(node, i));
  return absl::OkStatus();
}

absl::Status ResizeListsDown(Speller& s, Node& node) {
  for (const int i : {kRegionInput, kScalesInput}) {
    if (node.input(i) == nullptr) s.rewriter().SetInput(node, i, FloatList(s, {}));
  }
  return absl::OkStatus();
}

absl::Status ResizeAxesDown(Speller& s, Node& node) {
  Rewriter& r = s.rewriter();
  const std::vector<double> scales = ScalesOf(node);
  const bool may_shrink = scales.empty() || std::ranges::min(scales) < 1;
  if (IntOf(node, "antialias", 0) != 0 && StringOf(node, "mode", "nearest") != "nearest" && may_shrink)
    return Cannot("before opset 18 it has no antialias");
  if (GivenList(node, kSizesInput) != nullptr &&
      StringOf(node, "keep_aspect_ratio_policy", "stretch") != "stretch")
    return Cannot("before opset 18 it cannot keep the aspect ratio");
  r.RemoveAttribute(node, "antialias");
  r.RemoveAttribute(node, "keep_aspect_ratio_policy");
  ASSIGN_OR_RETURN(Ints axes, ConstantList(node, "axes"));
  r.RemoveAttribute(node, "axes");
  if (axes.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int rank, RankOf(node.input(0)));
  for (int64_t& axis : axes) {
    ASSIGN_OR_RETURN(axis, AxisOf(axis, rank));
  }
  std::vector<double> whole(rank, 0);
  whole.insert(whole.end(), rank, 1);
  if (Value* region = GivenList(node, kRegionInput))
    r.SetInput(node, kRegionInput,
               ForAllAxes(s, region, axes, FloatList(s, whole, region->fact.dtype), rank, 2));
  if (Value* given = GivenList(node, kScalesInput))
    r.SetInput(node, kScalesInput,
               ForAllAxes(s, given, axes, FloatList(s, std::span(whole).last(rank)), rank, 1));
  if (Value* sizes = GivenList(node, kSizesInput))
    r.SetInput(node, kSizesInput, ForAllAxes(s, sizes, axes, s("Shape", {node.input(0)}), rank, 1));
  return absl::OkStatus();
}

// It differs from half_pixel by what the output's size was rounded.
absl::Status SymmetricDown(Speller& s, Node& node) {
  if (StringOf(node, kCoordinates) != "half_pixel_symmetric") return absl::OkStatus();
  const std::vector<double> scales = ScalesOf(node);
  const bool by_sizes = GivenList(node, kSizesInput) != nullptr;
  if (by_sizes ? StringOf(node, "keep_aspect_ratio_policy", "stretch") != "stretch"
               : scales.empty() || !std::ranges::all_of(scales, IsWhole)) {
    return Cannot("before opset 19 it has no half_pixel_symmetric");
  }
  s.rewriter().SetAttribute(node, StringAttribute(kCoordinates, "half_pixel"));
  return absl::OkStatus();
}

constexpr OpChange kResizeChanges[] = {
    {"Upsample", 9, UpsampleScalesUp, UpsampleScalesDown},
    {"Resize Upsample", 10, UpsampleUp, UpsampleDown},
    {"Resize", 11, ResizeSamplingUp, ResizeSamplingDown},
    {"Resize", 13, ResizeListsUp, ResizeListsDown},
    {"Resize", 18, nullptr, ResizeAxesDown},
    {"Resize", 19, nullptr, SymmetricDown},
};

}  // namespace

std::span<const OpChange> ResizeChanges() { return kResizeChanges; }

}  // namespace onnxfold::opsets
