// The shapes of Resize and Upsample.
#include "kernels/nn/image/resize.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

// Floats hold whole numbers up to here, and the extents that Resize sees are assumed to stay below.
constexpr int64_t kExactExtent = int64_t{1} << 24;

// floor(extent * scale), which ONNX Runtime computes in float and ONNX in double. Unknown unless both agree.
Expr ScaledExtent(Expr extent, float scale) {
  if (scale == 1) return extent;
  if (extent.is_constant()) {
    const float product = static_cast<float>(extent.value()) * scale;
    const bool agreed = std::floor(product) == std::floor(static_cast<double>(extent.value()) * scale);
    return agreed && product < kExactExtent ? Expr(static_cast<int64_t>(product)) : Expr::Unknown();
  }
  if (scale >= kExactExtent || scale * kExactExtent < 1) return Expr::Unknown();
  int64_t denominator = 1;
  double numerator = scale;
  for (; numerator != std::floor(numerator); numerator *= 2) denominator *= 2;
  const Expr product = extent * static_cast<int64_t>(numerator);
  if (denominator == 1 || numerator == 1 || ProvenLe(product, kExactExtent))
    return FloorDiv(product, denominator);
  // A whole result is exact too.
  if (const auto whole = ExactQuotient(product, denominator)) return *whole;
  // With 1/k rounded up, a multiple of k overshoots its quotient, which is below 2^23, by less than a half.
  const double k = std::round(1 / static_cast<double>(scale));
  if (k >= 2 && static_cast<float>(1 / k) == scale && scale * k >= 1) {
    return ExactQuotient(extent, static_cast<int64_t>(k)).value_or(Expr::Unknown());
  }
  return Expr::Unknown();
}

// One for each of `count` axes, and NaN where it is not known.
absl::StatusOr<std::vector<float>> ReadScales(OpContext& c, int input, size_t count) {
  std::span<const float> given = c.FloatList("scales");
  const Fact& fact = c.in(input);
  if (c.has_input(input)) {
    RETURN_IF_ERROR(RequireDims(c, input, {static_cast<int64_t>(count)}));
    if (!fact.constant) {
      std::vector<float> scales(count, NAN);
      for (size_t i = 0; fact.elements.size() == count && i < count; ++i) {
        const Expr element = fact.elements[i];
        if (element.is_constant() && element.value() > 0 && std::has_single_bit<uint64_t>(fact.denominator)) {
          scales[i] = static_cast<float>(element.value()) / static_cast<float>(fact.denominator);
        }
      }
      return scales;
    }
    given = c.Read<float>(input);
  }
  if (given.size() != count) return c.Invalid("there must be one scale for each axis");
  if (!std::ranges::all_of(given, [](float scale) { return scale > 0 && std::isfinite(scale); })) {
    return c.Invalid("scales must be positive");
  }
  return std::vector<float>(given.begin(), given.end());
}

// A Resize whose shape is being worked out.
class ResizePlan {
 public:
  explicit ResizePlan(OpContext& c) : c_(c), dims_(c.in(0).dims), axes_(dims_.size()) {}

  Outcome Run() {
    const bool has_roi = c_.op().name == "Resize" && c_.opset() >= 11;
    resized_.resize(dims_.size());
    std::iota(resized_.begin(), resized_.end(), 0);
    if (!c_.IntList("axes").empty()) {
      ASSIGN_OR_RETURN(resized_, c_.Axes(c_.IntList("axes"), c_.in(0).rank()));
    }
    if (has_roi) RETURN_IF_ERROR(ReadRegion());
    // An empty list stands for an omitted one.
    const bool may_have_sizes = c_.has_input(3) && c_.Count(3) != 0;
    const bool may_have_scales = !has_roi || (c_.has_input(2) && c_.Count(2) != 0);
    if (may_have_sizes && may_have_scales) {
      for (const int64_t axis : resized_) dims_[axis] = Expr::Unknown();
    } else {
      RETURN_IF_ERROR(may_have_sizes ? BySizes() : ByScales(has_roi ? 2 : 1));
    }
    c_.SetShape(0, c_.in(0).dtype, dims_);
    RETURN_IF_ERROR(AssumeExactExtents());
    // Interpolating may round, and cropping may reach outside the input.
    if (c_.String("mode", "nearest") == "nearest" &&
        c_.String("coordinate_transformation_mode") != "tf_crop_and_resize") {
      c_.SetSplat(0, c_.in(0).splat);
    }
    if (!c_.InputsAreConstant()) return Done();
    if (!ToInts(dims_)) return Declined("runtimes disagree on the output's shape");
    for (size_t axis = 0; axis < dims_.size(); ++axis) {
      axes_[axis].input = c_.in(0).dims[axis].value();
      axes_[axis].output = dims_[axis].value();
    }
    return ResizeValues(c_, axes_);
  }

 private:
  // The bound also proves exact the float arithmetic that models do on these extents.
  Outcome AssumeExactExtents() {
    for (const int64_t axis : resized_) {
      const Expr before = c_.in(0).dims[axis], after = dims_[axis];
      if (!after.known() || ProvenEqual(before, after)) continue;
      for (const Expr extent : {before, after}) {
        if (!ProvenLe(kExactExtent, extent))
          RETURN_IF_ERROR(c_.RequireLe(extent, kExactExtent - 1, "an extent"));
      }
    }
    return Done();
  }

  Outcome ReadRegion() {
    if (c_.String("coordinate_transformation_mode") != "tf_crop_and_resize") return Done();
    if (c_.in(1).constant && c_.Count(1) != 2 * std::ssize(resized_)) {
      return c_.Invalid("roi must have a start and an end for each axis");
    }
    if (!c_.has_input(1)) return Done();
    const auto region = c_.in(1).constant ? c_.Read<double>(1) : std::span<const double>();
    for (size_t i = 0; i < resized_.size(); ++i) {
      axes_[resized_[i]].start = AtOr(region, i, NAN);
      axes_[resized_[i]].end = AtOr(region, i + resized_.size(), NAN);
    }
    return Done();
  }

  Outcome ByScales(int input) {
    ASSIGN_OR_RETURN(const std::vector<float> scales, ReadScales(c_, input, resized_.size()));
    for (size_t i = 0; i < resized_.size(); ++i) {
      ResizeAxis& axis = axes_[resized_[i]];
      axis.scale = scales[i];
      // The spec scales the region, and ONNX Runtime the whole axis.
      const bool known = !std::isnan(scales[i]) && axis.end - axis.start == 1;
      const Expr before = dims_[resized_[i]];
      dims_[resized_[i]] = known ? ScaledExtent(before, scales[i]) : Expr::Unknown();
      if (known && before.is_constant() && !dims_[resized_[i]].known()) c_.DisputeInput(input);
    }
    return Done();
  }

  Outcome BySizes() {
    enum class Policy : uint8_t { kStretch, kNotLarger, kNotSmaller };
    ASSIGN_OR_RETURN(const Policy policy, Choose<Policy>(c_, "keep_aspect_ratio_policy",
                                                         {"stretch", "not_larger", "not_smaller"}));
    ASSIGN_OR_RETURN(const Exprs sizes, SizeList(c_, 3, static_cast<int>(resized_.size())));
    std::vector<double> ratios;
    for (size_t i = 0; i < resized_.size(); ++i) {
      const Expr extent = dims_[resized_[i]];
      if (extent.is_constant() && extent != 0 && sizes[i].is_constant()) {
        ratios.push_back(static_cast<double>(sizes[i].value()) / static_cast<double>(extent.value()));
        axes_[resized_[i]].scale = ratios.back();
      }
      if (policy == Policy::kStretch) dims_[resized_[i]] = sizes[i];
    }
    if (policy == Policy::kStretch || resized_.empty()) return Done();
    double scale = NAN;
    if (ratios.size() == resized_.size()) {
      scale = policy == Policy::kNotLarger ? std::ranges::min(ratios) : std::ranges::max(ratios);
    }
    for (const int64_t axis : resized_) {
      const auto extent = static_cast<double>(dims_[axis].value());
      const double size = std::round(scale * extent);
      const bool agreed =
          size < kExactExtent && size == std::round(static_cast<float>(scale) * static_cast<float>(extent));
      dims_[axis] = agreed ? Expr(static_cast<int64_t>(size)) : Expr::Unknown();
      axes_[axis].scale = scale;
    }
    return Done();
  }

  OpContext& c_;
  Exprs dims_;
  std::vector<ResizeAxis> axes_;
  Ints resized_;
};

Outcome Resize(OpContext& c) { return ResizePlan(c).Run(); }

}  // namespace

void RegisterResize(Registry& registry) {
  registry.Add("Resize", Resize, {1, kKeepsType | kStepsInSettings, "", 10});
  registry.Add("Upsample", Resize, {1, kKeepsType | kStepsInSettings, "", 7});
}

}  // namespace onnxfold::nn
