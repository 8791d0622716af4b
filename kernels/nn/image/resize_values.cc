// The loops of Resize and Upsample.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "kernels/nn/checks.h"
#include "kernels/nn/image/interpolation.h"
#include "kernels/nn/image/resize.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

enum class ResizeMode : uint8_t { kNearest, kLinear, kCubic };
enum class Rounding : uint8_t { kHalfDown, kHalfUp, kFloor, kCeil, kCeilWhenShrinking };
enum class Coordinates : uint8_t {
  kHalfPixel,
  kSymmetric,
  kPytorch,
  kAlignCorners,
  kAsymmetric,
  kCrop,
  kTfNearest,
};

struct ResizeMethod {
  ResizeMode mode = ResizeMode::kNearest;
  Rounding rounding = Rounding::kCeilWhenShrinking;
  Coordinates coordinates = Coordinates::kAsymmetric;
};

absl::StatusOr<ResizeMethod> ReadResizeMethod(OpContext& c) {
  ResizeMethod method;
  ASSIGN_OR_RETURN(method.mode, Choose<ResizeMode>(c, "mode", {"nearest", "linear", "cubic"}));
  if (c.op().name == "Upsample" || c.opset() < 11) return method;
  ASSIGN_OR_RETURN(
      method.rounding,
      Choose<Rounding>(c, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  ASSIGN_OR_RETURN(
      method.coordinates,
      Choose<Coordinates>(c, "coordinate_transformation_mode",
                          {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                           "asymmetric", "tf_crop_and_resize", "tf_half_pixel_for_nn"}));
  return method;
}

// Where in the input an output pixel lies.
template <typename Real>
double SourcePosition(Coordinates coordinates, const ResizeAxis& axis, int64_t index) {
  const auto x = static_cast<Real>(index), scale = static_cast<Real>(axis.scale);
  const auto in = static_cast<Real>(axis.input), out = static_cast<Real>(axis.output);
  const auto start = static_cast<Real>(axis.start), end = static_cast<Real>(axis.end);
  constexpr Real kHalf = 0.5;
  switch (coordinates) {
    case Coordinates::kHalfPixel:
      return (x + kHalf) / scale - kHalf;
    case Coordinates::kSymmetric:
      return in / 2 * (1 - out / (scale * in)) + (x + kHalf) / scale - kHalf;
    case Coordinates::kPytorch:
      return out > 1 ? (x + kHalf) / scale - kHalf : 0;
    case Coordinates::kAlignCorners:
      return out > 1 ? x * (in - 1) / (out - 1) : 0;
    case Coordinates::kAsymmetric:
      return x / scale;
    case Coordinates::kCrop:
      return out > 1 ? start * (in - 1) + x * (end - start) * (in - 1) / (out - 1)
                     : kHalf * (start + end) * (in - 1);
    case Coordinates::kTfNearest:
      return (x + kHalf) / scale;
  }
  return 0;
}

int64_t NearestIndex(Rounding rounding, const ResizeAxis& axis, double position) {
  const bool up = rounding == Rounding::kCeil || (rounding == Rounding::kCeilWhenShrinking && axis.scale < 1);
  double index = up ? std::ceil(position) : std::floor(position);
  if (rounding == Rounding::kHalfDown) index = std::ceil(position - 0.5);
  if (rounding == Rounding::kHalfUp) index = std::floor(position + 0.5);
  return static_cast<int64_t>(std::clamp(index, 0.0, static_cast<double>(axis.input - 1)));
}

// The taps of one output pixel, or none if it is extrapolated.
absl::StatusOr<Taps> ResizeTaps(OpContext& c, const ResizeMethod& method, const ResizeAxis& axis,
                                int64_t index) {
  const double position = SourcePosition<double>(method.coordinates, axis, index);
  const double in_float = SourcePosition<float>(method.coordinates, axis, index);
  const auto outside = [&](double at) {
    return method.coordinates == Coordinates::kCrop &&
           !(at >= 0 && at <= static_cast<double>(axis.input - 1));
  };
  constexpr std::string_view kOnTheEdge = "which pixel is taken depends on a runtime's precision";
  if (outside(position) != outside(in_float)) return Declined(kOnTheEdge);
  if (outside(position)) return Taps();
  if (method.mode == ResizeMode::kNearest) {
    const int64_t nearest = NearestIndex(method.rounding, axis, position);
    if (nearest != NearestIndex(method.rounding, axis, in_float)) return Declined(kOnTheEdge);
    return Taps{{nearest, 1}};
  }
  const double stretch = c.Int("antialias", 0) != 0 ? std::max(1.0, 1 / axis.scale) : 1;
  Taps taps = method.mode == ResizeMode::kLinear
                  ? LinearTaps(position, stretch)
                  : CubicTaps(position, c.Float("cubic_coeff_a", -0.75F), stretch);
  const bool exclude_outside = c.Int("exclude_outside", 0) != 0;
  double total = 0;
  for (Tap& tap : taps) {
    const int64_t inside = std::clamp<int64_t>(tap.index, 0, axis.input - 1);
    tap = {inside, exclude_outside && inside != tap.index ? 0 : tap.weight};
    total += tap.weight;
  }
  if (total == 0) return Declined("a pixel has no weights");
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

using AxisTaps = std::vector<Taps>;

absl::StatusOr<AxisTaps> TapsOfAxis(OpContext& c, const ResizeMethod& method, const ResizeAxis& axis) {
  if (axis.input == 0) return c.Invalid("an empty axis cannot be enlarged");
  AxisTaps taps(axis.output);
  for (int64_t index = 0; index < axis.output; ++index) {
    ASSIGN_OR_RETURN(taps[index], ResizeTaps(c, method, axis, index));
  }
  return taps;
}

bool IsIdentity(const AxisTaps& taps) {
  for (size_t index = 0; index < taps.size(); ++index) {
    double weight = 0;
    for (const Tap& tap : taps[index]) weight += tap.index == static_cast<int64_t>(index) ? tap.weight : 0;
    if (std::abs(weight - 1) > 1e-9) return false;
  }
  return true;
}

// Calls `visit` for each output element with the offset of its first tap, or -1 if it is extrapolated.
void ForEachResized(OpContext& c, std::span<const AxisTaps> taps,
                    absl::FunctionRef<void(int64_t, int64_t)> visit) {
  const Ints input = c.Shape(0), output = c.OutShape(0);
  Ints position(output.size(), 0);
  int64_t i = 0;
  do {
    int64_t offset = 0;
    for (size_t axis = 0; axis < taps.size() && offset >= 0; ++axis) {
      const Taps& here = taps[axis][position[axis]];
      offset = here.empty() ? -1 : offset * input[axis] + here[0].index;
    }
    visit(i++, offset);
  } while (NextPosition(position, output));
}

Outcome CopyNearest(OpContext& c, std::span<const AxisTaps> taps) {
  const DType type = c.in(0).dtype;
  const float extrapolation = c.Float("extrapolation_value", 0);
  alignas(double) std::byte fill[sizeof(double)];
  if (!ConvertElements(DType::kFloat, &extrapolation, type, fill, 1)) {
    return Declined("extrapolation_value does not fit the element type");
  }
  const int width = ElementWidth(type);
  const std::byte* x = c.ReadRaw(0);
  std::byte* y = c.WriteRaw(0);
  ForEachResized(c, taps, [&](int64_t i, int64_t offset) {
    std::memcpy(y + i * width, offset < 0 ? fill : x + offset * width, width);
  });
  return Done();
}

// One axis at a time, and those that shrink first, so that no step outgrows both input and output.
Outcome FilterAxes(OpContext& c, std::span<const ResizeAxis> axes, std::span<const AxisTaps> taps) {
  const auto x = c.Read<double>(0);
  if (!AllFinite(x)) return Declined("runtimes disagree on how infinities and NaN spread");
  Ints order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](int64_t axis) { return axes[axis].output < axes[axis].input; });
  std::vector<double> image(x.begin(), x.end());
  Ints shape = c.Shape(0);
  for (const int64_t axis : order) {
    const int64_t inner = Volume(Tail(shape, axis + 1)), outer = Volume(std::span(shape).first(axis));
    shape[axis] = axes[axis].output;
    std::vector<double> filtered(Volume(shape));
    for (int64_t row = 0; row < outer * shape[axis]; ++row) {
      for (const auto [index, weight] : taps[axis][row % shape[axis]]) {
        const double* source = &image[(row / shape[axis] * axes[axis].input + index) * inner];
        for (int64_t i = 0; i < inner; ++i) filtered[row * inner + i] += weight * source[i];
      }
    }
    image = std::move(filtered);
  }
  const double extrapolation = c.Float("extrapolation_value", 0);
  const auto y = c.Write<double>(0);
  ForEachResized(c, taps, [&](int64_t i, int64_t offset) { y[i] = offset < 0 ? extrapolation : image[i]; });
  return Done();
}

}  // namespace

Outcome ResizeValues(OpContext& c, std::span<const ResizeAxis> axes) {
  ASSIGN_OR_RETURN(const ResizeMethod method, ReadResizeMethod(c));
  const bool nearest = method.mode == ResizeMode::kNearest;
  if (!nearest && !IsFloat(c.in(0).dtype))
    return Declined("runtimes disagree on how to round interpolated integers");
  if (!nearest && c.options().exact) {
    c.Withhold(Obstacle::kExact);
    return Done();
  }
  const int64_t elements = std::max(c.Count(0), c.OutCount(0));
  if (!c.Evaluate(Rounds({elements, std::ssize(axes), nearest ? 1 : 6}))) return Done();
  if (c.OutCount(0) == 0) {
    c.WriteRaw(0);
    return Done();
  }
  int64_t scratch = nearest ? 0 : SaturatingMul(elements, 2 * sizeof(double));
  for (const ResizeAxis& axis : axes) {
    scratch = SaturatingAdd(scratch, SaturatingMul(std::max(axis.input, axis.output), sizeof(Taps)));
  }
  if (!c.Fits(scratch)) return Done();
  const bool same_shape = c.Shape(0) == c.OutShape(0);
  std::vector<AxisTaps> taps;
  for (const ResizeAxis& axis : axes) {
    ASSIGN_OR_RETURN(taps.emplace_back(), TapsOfAxis(c, method, axis));
    if ((same_shape || axis.scale == 1) && !IsIdentity(taps.back())) {
      return Declined("ONNX Runtime copies an axis that keeps its size, where the spec resamples it");
    }
  }
  return nearest ? CopyNearest(c, taps) : FilterAxes(c, axes, taps);
}

}  // namespace onnxfold::nn
