// GridSample, and the shape of AffineGrid.
#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/image/interpolation.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

enum class SampleMode : uint8_t { kLinear, kNearest, kCubic };
enum class Border : uint8_t { kZeros, kClamp, kReflect };

struct Sampler {
  // From -1 and 1 at the image's corners to pixels.
  template <typename Real>
  double Pixel(double coordinate, int64_t extent) const {
    const Real shifted = static_cast<Real>(coordinate) + 1;
    return align_corners ? shifted / 2 * static_cast<Real>(extent - 1)
                         : (shifted * static_cast<Real>(extent) - 1) / 2;
  }

  int64_t Reflect(int64_t index, int64_t extent) const {
    const int64_t period = align_corners ? 2 * extent - 2 : 2 * extent;
    if (period == 0) return 0;
    index -= FloorQuotient(index, period) * period;
    return index < extent ? index : period - index - (align_corners ? 0 : 1);
  }

  Taps At(double coordinate, int64_t extent) const {
    // Runtimes find the pixel in the grid's precision, which decides the ties.
    const double position = in_double ? Pixel<double>(coordinate, extent) : Pixel<float>(coordinate, extent);
    Taps taps = mode == SampleMode::kCubic     ? CubicTaps(position, -0.75)
                : mode == SampleMode::kNearest ? LinearTaps(std::nearbyint(position))
                                               : LinearTaps(position);
    if (mode == SampleMode::kNearest) taps.resize(1);
    for (Tap& tap : taps) {
      if (border == Border::kClamp) tap.index = std::clamp<int64_t>(tap.index, 0, extent - 1);
      if (border == Border::kReflect) tap.index = Reflect(tap.index, extent);
    }
    return taps;
  }

  SampleMode mode;
  Border border;
  bool align_corners;
  bool in_double;
};

Outcome GridSample(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 3, kMaxRank));
  const int rank = c.in(0).rank() - 2;
  Exprs grid_dims(rank + 2);
  grid_dims.front() = c.in(0).dims[0];
  grid_dims.back() = rank;
  RETURN_IF_ERROR(RequireDims(c, 1, grid_dims));
  Exprs dims = c.in(0).dims;
  std::copy_n(c.in(1).dims.begin() + 1, rank, dims.begin() + 2);
  c.SetShape(0, c.in(0).dtype, dims);
  // Opset 20 renamed the modes.
  ASSIGN_OR_RETURN(const int mode,
                   Choice(c, "mode", {"linear", "nearest", "cubic", "bilinear", "nearest", "bicubic"}));
  ASSIGN_OR_RETURN(const Border border, Choose<Border>(c, "padding_mode", {"zeros", "border", "reflection"}));
  const Sampler sampler{static_cast<SampleMode>(mode % 3), border, c.Int("align_corners", 0) != 0,
                        c.in(1).dtype == DType::kDouble};
  const int64_t taps_per_sample = Rounds(Ints(rank, sampler.mode == SampleMode::kCubic ? 4 : 2));
  if (!c.Evaluate(Rounds({c.OutCount(0), taps_per_sample}))) return Done();
  if (!IsFloat(c.in(0).dtype)) return Declined("only floats are sampled");
  const auto x = c.Read<double>(0), grid = c.Read<double>(1);
  const auto y = c.Write<double>(0);
  if (y.empty()) return Done();
  if (x.empty()) return Declined("the image is empty");
  if (!AllFinite(x) || !std::ranges::all_of(grid, [](double at) { return std::abs(at) < 0x1p20; })) {
    return Declined("runtimes disagree on infinities, NaN and very distant points");
  }
  const Ints image = Tail(c.Shape(0), 2);
  const int64_t channels = c.Shape(0)[1], image_size = Volume(image), points = Volume(Tail(c.OutShape(0), 2));
  std::vector<Taps> taps(rank);
  for (int64_t point = 0; point < std::ssize(grid) / rank; ++point) {
    // A point lists its coordinates from the last axis to the first.
    for (int axis = 0; axis < rank; ++axis)
      taps[axis] = sampler.At(grid[(point + 1) * rank - 1 - axis], image[axis]);
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int64_t plane = point / points * channels + channel;
      y[plane * points + point % points] = Interpolate(&x[plane * image_size], image, taps);
    }
  }
  return Done();
}

Outcome AffineGrid(OpContext& c) {
  const int64_t count = c.Count(1);
  if (count != 4 && count != 5) return Declined("size is not known to have 4 or 5 entries");
  ASSIGN_OR_RETURN(Exprs dims, SizeList(c, 1, static_cast<int>(count)));
  dims.erase(dims.begin() + 1);
  dims.push_back(count - 2);
  RETURN_IF_ERROR(c.RequireRank(0, 3));
  // Runtimes take the batch from either operand.
  if (!ProvenEqual(dims[0], c.in(0).dims[0])) dims[0] = Expr::Unknown();
  c.SetShape(0, c.in(0).dtype, dims);
  return Done();
}

}  // namespace

void RegisterSampling(Registry& registry) {
  registry.Add("AffineGrid", AffineGrid, {2, kShapeOnly | kRounds | kKeepsType, "", 20});
  registry.Add("GridSample", GridSample, {2, kRounds | kKeepsType, "", 16});
  registry.Add("GridSample", GridSample, {2, kRounds | kKeepsType, "com.microsoft"});
}

}  // namespace onnxfold::nn
