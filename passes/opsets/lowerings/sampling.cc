// GridSample, and the ways to Resize that older opsets lack.
#include <algorithm>

#include "passes/edit/numbers.h"
#include "passes/opsets/lowerings/lowerings.h"

namespace onnxfold::opsets {
namespace {

// One of the pixels that a point is blended from.
struct Tap {
  Value* index;
  Value* weight;  // Null for 1.
};

// The taps along one axis of the image, for all points of the grid.
class AxisSampler {
 public:
  AxisSampler(Speller& s, const Node& node, Value* length, DType type)
      : s_(s),
        type_(type),
        mode_(StringOf(node, "mode", "linear")),
        padding_(StringOf(node, "padding_mode", "zeros")),
        corners_(IntOf(node, "align_corners", 0) != 0),
        length_(s.Cast(length, type)),
        last_(Plus(length_, -1)) {}

  std::vector<Tap> TapsAt(Value* coordinate) {
    Value* at = s_("Mul", {Plus(coordinate, 1), corners_ ? last_ : length_});
    at = Times(corners_ ? at : Plus(at, -1), 0.5);
    if (mode_ == "nearest") return {TapAt(s_("Round", {at}), nullptr)};
    Value* before = s_("Floor", {at});
    Value* past = s_("Sub", {at, before});
    Value* short_of = s_("Sub", {s_.Number(1, type_), past});
    if (mode_.ends_with("linear")) return {TapAt(before, short_of), TapAt(Plus(before, 1), past)};
    return {TapAt(Plus(before, -1), FarCubic(past, short_of)), TapAt(before, NearCubic(past)),
            TapAt(Plus(before, 1), NearCubic(short_of)), TapAt(Plus(before, 2), FarCubic(short_of, past))};
  }

 private:
  static constexpr double kCubicSlope = -0.75;

  Value* Plus(Value* x, double number) { return s_("Add", {x, s_.Number(number, type_)}); }
  Value* Times(Value* x, double number) { return s_("Mul", {x, s_.Number(number, type_)}); }

  // The weights at a distance of t, and of 1 + t, where `rest` is 1 - t.
  Value* NearCubic(Value* t) {
    return Plus(s_("Mul", {Plus(Times(t, kCubicSlope + 2), -kCubicSlope - 3), s_("Mul", {t, t})}), 1);
  }
  Value* FarCubic(Value* t, Value* rest) {
    return s_("Mul", {Times(t, kCubicSlope), s_("Mul", {rest, rest})});
  }

  // Between mirrors at the centres of the outer pixels, or at their outer edges.
  Value* Reflected(Value* pixel) {
    Value* span = corners_ ? s_("Max", {last_, s_.Number(1, type_)}) : length_;
    Value* period = Times(span, 2);
    Value* at = corners_ ? pixel : Plus(pixel, 0.5);
    at = s_("Abs", {s_("Sub", {at, s_("Mul", {s_("Round", {s_("Div", {at, period})}), period})})});
    return corners_ ? at : Plus(at, -0.5);
  }

  Tap TapAt(Value* pixel, Value* weight) {
    if (padding_ == "reflection") pixel = Reflected(pixel);
    Value* inside = s_("Min", {s_("Max", {pixel, s_.Number(0, type_)}), last_});
    if (padding_ == "zeros") {
      Value* counts = s_.Cast(s_("Equal", {inside, pixel}), type_);
      weight = weight != nullptr ? s_("Mul", {weight, counts}) : counts;
    }
    return {s_.Cast(inside, DType::kInt64), weight};
  }

  Speller& s_;
  DType type_;
  std::string_view mode_;
  std::string_view padding_;
  bool corners_;
  Value* length_;
  Value* last_;
};

absl::Status LowerGridSample(Speller& s, Node& node) {
  Value* x = node.input(0);
  Value* grid = node.input(1);
  const int rank = x->fact.rank();
  if (!IsFloat(x->fact.dtype) || rank < 3 || rank > 5)
    return Cannot("it does not sample floats along one to three axes");
  const DType real = x->fact.dtype == DType::kDouble ? DType::kDouble : DType::kFloat;
  Value* count = s.Count(grid, 1, rank - 1);
  Value* points =
      s.Reshape(s.Cast(grid, real), s.Concat({s.Dim(grid, 0), s.List({1}), count, s.List({rank - 2})}));
  std::vector<Tap> taps;
  for (int axis = 2; axis < rank; ++axis) {
    // The grid has its coordinates from the last axis back.
    const std::vector<Tap> along =
        AxisSampler(s, node, s.Dim(x, axis), real).TapsAt(s.Gather(points, s.Int(rank - 1 - axis), 3));
    std::vector<Tap> joined;
    for (const Tap& outer : taps) {
      Value* start = s("Mul", {outer.index, s.Dim(x, axis)});
      for (const Tap& tap : along) {
        joined.push_back({s("Add", {start, tap.index}),
                          tap.weight != nullptr ? s("Mul", {outer.weight, tap.weight}) : nullptr});
      }
    }
    taps = axis == 2 ? along : joined;
  }
  Value* pixels = s.Reshape(s.Cast(x, real), s.Concat({s.Dims(x, 0, 2), s.Count(x, 2, rank)}));
  Value* each_channel = s.Concat({s.Dim(x, 1), s.List({1})});
  Value* y = nullptr;
  for (const Tap& tap : taps) {
    Value* term =
        s("GatherElements", {pixels, s("Expand", {tap.index, each_channel})}, {IntAttribute("axis", 2)});
    if (tap.weight != nullptr) term = s("Mul", {term, tap.weight});
    y = y != nullptr ? s("Add", {y, term}) : term;
  }
  return s.Replace(
      s.Reshape(s.Cast(y, x->fact.dtype), s.Concat({s.Dims(x, 0, 2), s.Dims(grid, 1, rank - 1)})));
}

// What the node makes of `probe`, which has the size of its input along `axis`, its own first. Null if that
// is not known.
Tensor ResizedProbe(Speller& s, const Node& node, const Tensor& probe, double scale, int64_t size) {
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : node.attributes) {
    if (attribute.name != "axes") attributes.push_back(attribute);
  }
  const int64_t first[] = {0};
  attributes.push_back(IntsAttribute("axes", first));
  const Tensor operands[] = {probe,
                             {},
                             size > 0 ? Tensor() : RealTensor(DType::kFloat, Ints{1}, {&scale, 1}),
                             size > 0 ? Tensor::Vector(Ints{size}) : Tensor()};
  return s.rewriter().evaluator().Compute("Resize", operands, attributes);
}

// Resizing is linear and works on each axis alone, so what it makes of an identity matrix is its matrix.
absl::Status LowerResize(Speller& s, Node& node) {
  constexpr int64_t kLargestSide = 4096;
  const auto none = [] {
    return absl::NotFoundError("no other ops say the same, unless its sizes are fixed");
  };
  Value* y = node.input(0);
  const Fact& to = node.output()->fact;
  const int rank = y->fact.rank();
  const bool nearest = StringOf(node, "mode", "nearest") == "nearest";
  const bool by_sizes = node.input(3) != nullptr && node.input(3)->fact.StaticCount() != 0;
  const Value* scales = node.input(2);
  if (node.op->version < 11 || to.rank() != rank ||
      (!by_sizes && (scales == nullptr || !scales->fact.constant)) || (!nearest && !IsFloat(to.dtype)) ||
      StringOf(node, "coordinate_transformation_mode") == "tf_crop_and_resize" ||
      StringOf(node, "keep_aspect_ratio_policy", "stretch") != "stretch") {
    return none();
  }
  ASSIGN_OR_RETURN(Ints axes, ConstantList(node, "axes"));
  if (axes.empty()) axes = Span(0, rank);
  const std::vector<double> factors =
      by_sizes ? std::vector<double>(axes.size()) : ReadReals(scales->fact.constant);
  for (size_t i = 0; i < axes.size() && i < factors.size(); ++i) {
    ASSIGN_OR_RETURN(const int axis, AxisOf(axes[i], rank));
    const Expr before = node.input(0)->fact.dims[axis], after = to.dims[axis];
    if (by_sizes ? ProvenEqual(before, after) : factors[i] == 1) continue;
    if (!before.is_constant() || !after.is_constant() ||
        std::max(before.value(), after.value()) > kLargestSide)
      return none();
    const int64_t side = before.value();
    std::vector<double> probe(static_cast<size_t>(nearest ? side : side * side));
    for (int64_t at = 0; at < side; ++at)
      probe[nearest ? at : at * side + at] = nearest ? static_cast<double>(at) : 1;
    const Tensor made = ResizedProbe(s, node, RealTensor(DType::kFloat, Ints(nearest ? 1 : 2, side), probe),
                                     factors[i], by_sizes ? after.value() : 0);
    if (!made) return none();
    Value* table = s.rewriter().Constant(made);
    if (nearest) {
      y = s.Gather(y, s.Cast(table, DType::kInt64), axis);
    } else if (axis == rank - 1) {
      y = s("MatMul", {y, s.Transpose(s.Cast(table, to.dtype), {1, 0})});
    } else {
      y = s.SwapAxes(s("MatMul", {s.Cast(table, to.dtype), s.SwapAxes(y, axis, rank - 2)}), axis, rank - 2);
    }
  }
  return s.Replace(y);
}

constexpr Lowering kSamplingLowerings[] = {{"GridSample", LowerGridSample}, {"Resize", LowerResize}};

}  // namespace

std::span<const Lowering> SamplingLowerings() { return kSamplingLowerings; }

}  // namespace onnxfold::opsets
