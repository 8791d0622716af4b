#include "kernels/ranges/range.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "kernels/formats/convert.h"
#include "platform/simd.h"

namespace onnxfold {
namespace {

// From here on, a double does not hold every whole number.
constexpr double kLargestExactInteger = 0x1p53;

ValueRange RangeOfInterval(Interval interval) {
  const auto lo = static_cast<double>(interval.lo);
  const auto hi = static_cast<double>(interval.hi);
  return {lo <= -kLargestExactInteger ? -kInfinity : std::min(lo, kLargestExactInteger - 1),
          hi >= kLargestExactInteger ? kInfinity : std::max(hi, 1 - kLargestExactInteger), false};
}

// A float's bits, as an integer that is ordered as the float is. The map is its own inverse.
int32_t OrderedBits(int32_t bits) { return bits ^ ((bits >> 31) & 0x7FFFFFFF); }

int32_t OrderedBitsAt(const std::byte* place) {
  int32_t bits = 0;
  std::memcpy(&bits, place, sizeof(bits));
  return OrderedBits(bits);
}

// On integers, since compilers vectorise their minimum and not that of floats. NaN lies beyond infinity.
ValueRange ScanFloats(const Tensor& tensor) {
  const Bytes bytes = tensor.ReadPacked();
  int32_t lo = 0;
  int32_t hi = 0;
  Vectorized(BestIsa(), [&, data = bytes.data(), count = bytes.size() / sizeof(float)] {
    int32_t low = std::numeric_limits<int32_t>::max();
    int32_t high = std::numeric_limits<int32_t>::min();
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t i = 0; i < count; ++i) {
      const int32_t ordered = OrderedBitsAt(data + i * sizeof(float));
      low = ordered < low ? ordered : low;
      high = ordered > high ? ordered : high;
    }
    lo = low;
    hi = high;
  });
  const auto least = std::bit_cast<float>(OrderedBits(lo));
  const auto greatest = std::bit_cast<float>(OrderedBits(hi));
  return std::isnan(least) || std::isnan(greatest) ? ValueRange() : ValueRange{least, greatest, false};
}

ValueRange ScanConstant(const Tensor& tensor) {
  if (tensor.dtype() == DType::kFloat) return ScanFloats(tensor);
  std::vector<double> numbers(static_cast<size_t>(tensor.count()));
  ConvertElements(tensor.dtype(), tensor.Read().data(), DType::kDouble, numbers.data(), tensor.count());
  ValueRange range = {kInfinity, -kInfinity, false};
  for (const double number : numbers) {
    if (std::isnan(number)) return {};
    range = Hull(range, {number, number, false});
  }
  if (IsFloat(tensor.dtype())) return range;
  const auto whole = [](double number) { return static_cast<int64_t>(std::clamp(number, -0x1p62, 0x1p62)); };
  return RangeOfInterval({whole(range.least), whole(range.greatest)});
}

ValueRange RangeOfContents(const Fact& fact) {
  if (fact.splat) return ScanConstant(fact.splat);
  if (const Tensor& tensor = fact.constant) {
    return tensor.count() > 0 && tensor.count() <= kMostScannedElements ? ScanConstant(tensor) : ValueRange();
  }
  if (IsFloat(fact.dtype)) return {};
  if (fact.formula.known()) return RangeOfInterval(RangeOf(fact.formula));
  if (fact.elements.empty()) return {};
  ValueRange range = {kInfinity, -kInfinity, false};
  for (const Expr element : fact.elements) {
    range = Hull(range, element.known() ? RangeOfInterval(RangeOf(element)) : ValueRange());
  }
  return range;
}

ValueRange Intersection(const ValueRange& a, const ValueRange& b) {
  return {std::max(a.least, b.least), std::min(a.greatest, b.greatest), a.may_be_nan && b.may_be_nan};
}

// The greatest number of the type that is at most `number`. Runtimes may flush subnormal ones to 0.
double RoundedDown(double number, DType type) {
  const double largest = LargestFinite(type);
  if (number < -largest) return -kInfinity;
  if (number >= largest) return largest;
  const double smallest = type == DType::kFloat16 ? 0x1p-14 : 0x1p-126;
  if (std::abs(number) < smallest) return number < 0 ? -smallest : 0;
  if (type == DType::kFloat) {
    const auto nearest = static_cast<float>(number);
    return nearest > number ? std::nextafter(nearest, -std::numeric_limits<float>::infinity()) : nearest;
  }
  const double unit = std::ldexp(Epsilon(type), std::ilogb(number));
  return std::floor(number / unit) * unit;
}

}  // namespace

double LargestFinite(DType type) {
  if (type == DType::kFloat) return std::numeric_limits<float>::max();
  if (type == DType::kDouble) return std::numeric_limits<double>::max();
  return type == DType::kFloat16 ? 65504 : type == DType::kBfloat16 ? 0x1.FEp127 : 0;
}

double Epsilon(DType type) {
  if (type == DType::kFloat) return 0x1p-23;
  return type == DType::kDouble ? 0x1p-52 : type == DType::kFloat16 ? 0x1p-10 : 0x1p-7;
}

ValueRange Hull(const ValueRange& a, const ValueRange& b) {
  return {std::min(a.least, b.least), std::max(a.greatest, b.greatest), a.may_be_nan || b.may_be_nan};
}

ValueRange RangeOf(const Fact& fact) {
  const bool is_whole = IsIntegerOrBool(fact.dtype);
  if (!fact.is_tensor() || (!is_whole && LargestFinite(fact.dtype) == 0)) return {};
  const ValueRange range = Intersection({fact.least, fact.greatest, fact.may_be_nan}, RangeOfContents(fact));
  return is_whole ? Intersection(range, RangeOfInterval(IntegerRange(fact.dtype))) : range;
}

void Narrow(Fact& fact, ValueRange range) {
  if (!fact.is_tensor() || std::isnan(range.least) || std::isnan(range.greatest)) return;
  // The fact holds floats, whatever its type.
  DType grid = DType::kFloat;
  if (IsIntegerOrBool(fact.dtype)) {
    const ValueRange all = RangeOfInterval(IntegerRange(fact.dtype));
    if (!range.Within(all.least, all.greatest)) return;
    range = {std::ceil(range.least), std::floor(range.greatest), false};
    // The double that stands for a larger one may have been rounded inward.
    if (range.least <= -kLargestExactInteger) range.least = -kInfinity;
    if (range.greatest >= kLargestExactInteger) range.greatest = kInfinity;
    range.least = std::min(range.least, kLargestExactInteger / 2);
    range.greatest = std::max(range.greatest, -kLargestExactInteger / 2);
  } else if (LargestFinite(fact.dtype) == 0) {
    return;
  } else if (fact.dtype != DType::kDouble) {
    grid = fact.dtype;
  }
  const float least = std::max(fact.least, static_cast<float>(RoundedDown(range.least, grid)));
  const float greatest = std::min(fact.greatest, static_cast<float>(-RoundedDown(-range.greatest, grid)));
  // Bounds that cross are those of a tensor with no number in it.
  if (least > greatest) return;
  fact.least = least;
  fact.greatest = greatest;
  fact.may_be_nan = fact.may_be_nan && range.may_be_nan;
}

}  // namespace onnxfold
