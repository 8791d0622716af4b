#include "kernels/nn/image/interpolation.h"

#include <algorithm>
#include <cmath>

namespace onnxfold::nn {
namespace {

template <typename Filter>
Taps FilterTaps(double position, double radius, double stretch, Filter filter) {
  constexpr double kFarOutside = 0x1p50;
  position = std::clamp(position, -kFarOutside, kFarOutside);
  const auto first = static_cast<int64_t>(std::floor(position - radius * stretch)) + 1;
  const auto last = static_cast<int64_t>(std::floor(position + radius * stretch));
  Taps taps;
  for (int64_t index = first; index <= last; ++index) {
    taps.push_back({index, filter(std::abs(static_cast<double>(index) - position) / stretch)});
  }
  return taps;
}

double InterpolateFrom(const double* image, int64_t offset, std::span<const int64_t> extents,
                       std::span<const Taps> taps) {
  if (extents.empty()) return image[offset];
  double sum = 0;
  for (const auto [index, weight] : taps[0]) {
    if (index < 0 || index >= extents[0]) continue;
    sum += weight * InterpolateFrom(image, offset * extents[0] + index, extents.subspan(1), taps.subspan(1));
  }
  return sum;
}

}  // namespace

Taps LinearTaps(double position, double stretch) {
  return FilterTaps(position, 1, stretch, [](double distance) { return 1 - distance; });
}

Taps CubicTaps(double position, double a, double stretch) {
  return FilterTaps(position, 2, stretch, [a](double d) {
    return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : a * (((d - 5) * d + 8) * d - 4);
  });
}

double Interpolate(const double* image, std::span<const int64_t> extents, std::span<const Taps> taps) {
  return InterpolateFrom(image, 0, extents, taps);
}

}  // namespace onnxfold::nn
