// The ops of object detection: RoiAlign, MaxRoiPool and NonMaxSuppression.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/nn/checks.h"
#include "kernels/nn/families.h"
#include "kernels/nn/image/interpolation.h"
#include "kernels/nn/loops.h"

namespace onnxfold::nn {
namespace {

// Region arithmetic is in float, as in runtimes, because it decides how many samples a bin takes.
absl::StatusOr<std::span<const float>> ReadRegions(OpContext& c, float scale) {
  const auto regions = c.Read<float>(1);
  const bool near = std::ranges::all_of(regions, [&](float at) { return std::abs(at * scale) < 0x1p24F; });
  if (!near) return Declined("a region is not finite, or is very far from the image");
  if (!AllFinite(c.Read<double>(0))) return Declined("runtimes disagree on how infinities and NaN spread");
  return regions;
}

// One axis of a region, cut into bins.
struct AlignedBins {
  Taps Sample(int64_t bin, int64_t sample, int64_t extent) const {
    const float at = start + static_cast<float>(bin) * size +
                     (static_cast<float>(sample) + 0.5F) * size / static_cast<float>(samples);
    if (at < -1 || at > static_cast<float>(extent)) return {{0, 0}};
    Taps taps = LinearTaps(std::clamp<double>(at, 0, static_cast<double>(extent - 1)));
    for (Tap& tap : taps) tap.index = std::min(tap.index, extent - 1);
    return taps;
  }

  float start;
  float size;
  int64_t samples;
};

// The maximum is that of the weighted pixels, and not of the interpolated samples.
double PoolAlignedBin(const double* plane, const Ints& image, const std::array<AlignedBins, 2>& bins,
                      int64_t row, int64_t column, bool maximum) {
  const int64_t samples = bins[0].samples * bins[1].samples;
  double sum = 0;
  double best = -INFINITY;
  for (int64_t sample = 0; sample < samples; ++sample) {
    const Taps across = bins[1].Sample(column, sample % bins[1].samples, image[1]);
    for (const Tap& y : bins[0].Sample(row, sample / bins[1].samples, image[0])) {
      for (const Tap& x : across) {
        const double term = y.weight * x.weight * plane[y.index * image[1] + x.index];
        sum += term;
        best = std::max(best, term);
      }
    }
  }
  if (samples == 0) return 0;
  return maximum ? best : sum / static_cast<double>(samples);
}

Outcome RoiAlign(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 4));
  RETURN_IF_ERROR(RequireDims(c, 1, {Expr::Unknown(), 4}));
  RETURN_IF_ERROR(RequireDims(c, 2, {c.in(1).dims[0]}));
  ASSIGN_OR_RETURN(const int64_t height, PositiveInt(c, "output_height", 1));
  ASSIGN_OR_RETURN(const int64_t width, PositiveInt(c, "output_width", 1));
  c.SetShape(0, c.in(0).dtype, {c.in(1).dims[0], c.in(0).dims[1], height, width});
  if (!c.Evaluate(c.OutCount(0))) return Done();
  ASSIGN_OR_RETURN(const bool maximum, Choice(c, "mode", {"avg", "max"}));
  ASSIGN_OR_RETURN(const int corners,
                   Choice(c, "coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}));
  const bool half_pixel = c.opset() >= 16 && corners == 0;
  const float scale = c.Float("spatial_scale", 1);
  const int64_t ratio = c.Int("sampling_ratio", 0);
  if (ratio < 0) return c.Invalid("sampling_ratio must not be negative");
  ASSIGN_OR_RETURN(const auto regions, ReadRegions(c, scale));
  const auto items = c.Read<int64_t>(2);
  const Ints shape = c.Shape(0), image = Tail(shape, 2);
  if (Volume(image) == 0) return Declined("the image is empty");

  const auto cut = [&](float first, float last, int64_t count) {
    const float shift = half_pixel ? 0.5F : 0;
    const float start = first * scale - shift, length = last * scale - shift - start;
    const float size = (half_pixel ? length : std::max(length, 1.0F)) / static_cast<float>(count);
    return AlignedBins{start, size,
                       ratio > 0 ? ratio : static_cast<int64_t>(std::max(std::ceil(size), 0.0F))};
  };
  std::vector<std::array<AlignedBins, 2>> bins;
  int64_t work = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i] < 0 || items[i] >= shape[0]) return c.Invalid("a batch index is out of range");
    const float* box = &regions[4 * i];
    bins.push_back({cut(box[1], box[3], height), cut(box[0], box[2], width)});
    work = SaturatingAdd(work, Rounds({16, shape[1], height, width, bins[i][0].samples, bins[i][1].samples}));
  }
  if (!c.Evaluate(work)) return Done();
  const auto x = c.Read<double>(0);
  const auto y = c.Write<double>(0);
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    const int64_t plane = i / (height * width), region = plane / shape[1];
    y[i] = PoolAlignedBin(&x[(items[region] * shape[1] + plane % shape[1]) * Volume(image)], image,
                          bins[region], i / width % height, i % width, maximum);
  }
  return Done();
}

// The pixels from `lo` up to but not including `hi` that one of a region's bins covers.
Interval PixelsOfBin(float first, float last, int64_t bin, int64_t bins, int64_t extent) {
  const float start = std::round(first);
  const float size = std::max(std::round(last) - start + 1, 1.0F) / static_cast<float>(bins);
  const auto inside = [&](float at) {
    return std::clamp<int64_t>(static_cast<int64_t>(at + start), 0, extent);
  };
  return {inside(std::floor(static_cast<float>(bin) * size)),
          inside(std::ceil(static_cast<float>(bin + 1) * size))};
}

Outcome MaxRoiPool(OpContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 4));
  RETURN_IF_ERROR(RequireDims(c, 1, {Expr::Unknown(), 5}));
  const auto pooled = c.IntList("pooled_shape");
  if (pooled.size() != 2 || pooled[0] < 1 || pooled[1] < 1)
    return c.Invalid("pooled_shape must be two sizes");
  c.SetShape(0, c.in(0).dtype, {c.in(1).dims[0], c.in(0).dims[1], pooled[0], pooled[1]});
  if (!c.InputsAreConstant()) return Done();
  const Ints shape = c.Shape(0);
  if (!c.Evaluate(Rounds({c.OutCount(0), shape[2], shape[3]}))) return Done();
  const float scale = c.Float("spatial_scale", 1);
  ASSIGN_OR_RETURN(const auto regions, ReadRegions(c, scale));
  const auto x = c.Read<double>(0);
  const auto y = c.Write<double>(0);
  for (int64_t i = 0; i < std::ssize(y); ++i) {
    const int64_t plane = i / (pooled[0] * pooled[1]);
    const float* box = &regions[5 * (plane / shape[1])];
    if (!(box[0] >= 0 && box[0] < static_cast<double>(shape[0])))
      return c.Invalid("a batch index is out of range");
    const int64_t source = static_cast<int64_t>(box[0]) * shape[1] + plane % shape[1];
    const Interval rows =
        PixelsOfBin(box[2] * scale, box[4] * scale, i / pooled[1] % pooled[0], pooled[0], shape[2]);
    const Interval columns = PixelsOfBin(box[1] * scale, box[3] * scale, i % pooled[1], pooled[1], shape[3]);
    y[i] = rows.lo < rows.hi && columns.lo < columns.hi ? -INFINITY : 0;
    for (int64_t row = rows.lo; row < rows.hi; ++row) {
      for (int64_t column = columns.lo; column < columns.hi; ++column) {
        y[i] = std::max(y[i], x[(source * shape[2] + row) * shape[3] + column]);
      }
    }
  }
  return Done();
}

struct Box {
  Box(const float* box, bool centred) {
    for (int axis = 0; axis < 2; ++axis) {
      const float a = box[axis], b = box[axis + 2];
      low[axis] = centred ? a - b / 2 : std::min(a, b);
      high[axis] = centred ? a + b / 2 : std::max(a, b);
    }
  }

  float Area() const { return (high[0] - low[0]) * (high[1] - low[1]); }
  float IntersectionOverUnion(const Box& other) const {
    float common = 1;
    for (int axis = 0; axis < 2; ++axis) {
      common *= std::max(std::min(high[axis], other.high[axis]) - std::max(low[axis], other.low[axis]), 0.0F);
    }
    return common > 0 ? common / (Area() + other.Area() - common) : 0;
  }

  std::array<float, 2> low, high;
};

Outcome NonMaxSuppression(OpContext& c) {
  RETURN_IF_ERROR(RequireDims(c, 0, {Expr::Unknown(), Expr::Unknown(), 4}));
  RETURN_IF_ERROR(RequireDims(c, 1, {c.in(0).dims[0], Expr::Unknown(), c.in(0).dims[1]}));
  c.SetShape(0, DType::kInt64, {Expr::Unknown(), 3});
  if (!c.InputsAreConstant()) return Done();
  for (int input = 2; input < 5; ++input) {
    if (c.has_input(input) && c.Count(input) != 1) return c.Invalid("the limits must be single numbers");
  }
  const Ints shape = c.Shape(1);
  const int64_t limit = c.has_input(2) ? std::min(c.Read<int64_t>(2)[0], shape[2]) : 0;
  if (!c.Evaluate(Rounds({Rounds(shape), limit, 16}))) return Done();
  const double overlap = AtOr(ReadIfThere(c, 3), 0, 0), least_score = AtOr(ReadIfThere(c, 4), 0, -INFINITY);
  if (!(overlap >= 0 && overlap <= 1)) return c.Invalid("iou_threshold must be between 0 and 1");
  if (!AllFinite(c.Read<double>(0)) || !AllFinite(c.Read<double>(1)))
    return Declined("a box or a score is not finite");
  const bool centred = c.Int("center_point_box", 0) != 0;
  const auto boxes = c.Read<float>(0), all_scores = c.Read<float>(1);
  std::vector<int64_t> selected;
  for (int64_t row = 0; row < shape[0] * shape[1]; ++row) {
    const auto scores = all_scores.subspan(row * shape[2], shape[2]);
    std::vector<int64_t> candidates;
    for (int64_t i = 0; i < shape[2]; ++i) {
      if (scores[i] > least_score) candidates.push_back(i);
    }
    std::ranges::stable_sort(candidates, [&](int64_t a, int64_t b) { return scores[a] > scores[b]; });
    std::vector<Box> kept;
    for (const int64_t candidate : candidates) {
      if (std::ssize(kept) >= limit) break;
      const Box box(&boxes[4 * (row / shape[1] * shape[2] + candidate)], centred);
      if (std::ranges::any_of(kept,
                              [&](const Box& other) { return box.IntersectionOverUnion(other) > overlap; })) {
        continue;
      }
      kept.push_back(box);
      selected.insert(selected.end(), {row / shape[1], row % shape[1], candidate});
    }
  }
  c.SetShape(0, DType::kInt64, {std::ssize(selected) / 3, 3});
  if (c.Fits(std::ssize(selected) * int64_t{sizeof(int64_t)}))
    std::ranges::copy(selected, c.Write<int64_t>(0).begin());
  return Done();
}

}  // namespace

void RegisterRegions(Registry& registry) {
  registry.Add("MaxRoiPool", MaxRoiPool, {2, kKeepsType});
  registry.Add("NonMaxSuppression", NonMaxSuppression, {.required_inputs = 2, .since = 10});
  registry.Add("RoiAlign", RoiAlign, {3, kRounds | kKeepsType, "", 10});
}

}  // namespace onnxfold::nn
