// The ranges of ops that move, select or sum elements.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/ranges/range_rules.h"

namespace onnxfold {
namespace {

constexpr ValueRange kOnlyZero = {0, 0, false};
// Of a sum of up to 2^16 floats, in any order.
constexpr int64_t kMostSummands = int64_t{1} << 16;
constexpr double kRoomForSums = 1.01;

ValueRange OfFirstOperand(const RangeQuery& q) { return q.in(0); }

ValueRange OfJoined(const RangeQuery& q) {
  ValueRange range = q.in(0);
  for (size_t i = 1; i < q.input_count(); ++i) range = Hull(range, q.in(i));
  return range;
}

ValueRange OfPadded(const RangeQuery& q) {
  const double fill = q.Float("value", 0);
  if (std::isnan(fill)) return {};
  return Hull(q.in(0), q.fact(2) != nullptr ? q.in(2) : ValueRange{fill, fill, false});
}

// The maximum of nothing is minus infinity.
ValueRange OfExtremes(const RangeQuery& q) {
  const Fact& data = *q.fact(0);
  const bool has_elements =
      data.has_shape() && std::ranges::all_of(data.dims, [](Expr dim) { return ProvenLe(1, dim); });
  return has_elements && !q.in(0).may_be_nan ? q.in(0) : ValueRange();
}

ValueRange OfMaxPool(const RangeQuery& q) {
  const auto exceeds = [&](std::string_view name, int64_t plain) {
    const Attribute* list = q.attribute(name);
    return list != nullptr && std::ranges::any_of(list->ints, [&](int64_t entry) { return entry > plain; });
  };
  // These can make a window of padding alone.
  const bool rounds_up = q.attribute("ceil_mode") != nullptr && q.attribute("ceil_mode")->i != 0;
  const Fact& data = *q.fact(0);
  if (rounds_up || exceeds("dilations", 1) || data.rank() < 2) return {};
  const auto has_elements = [](Expr dim) { return ProvenLe(1, dim); };
  const bool may_be_padded = exceeds("pads", 0) || q.attribute("auto_pad") != nullptr;
  return !may_be_padded || std::all_of(data.dims.begin() + 2, data.dims.end(), has_elements) ? q.in(0)
                                                                                             : ValueRange();
}

ValueRange OfPositions(const RangeQuery& q) {
  const Fact& data = *q.fact(0);
  int64_t axis = q.attribute("axis") != nullptr ? q.attribute("axis")->i : 0;
  axis += axis < 0 ? data.rank() : 0;
  if (axis < 0 || axis >= data.rank() || !ProvenLe(1, data.dims[axis])) return {};
  return {0, static_cast<double>(RangeOf(data.dims[axis]).hi - 1), false};
}

// Of a sum that has `count` terms of at most that size. In a half type, it has too few digits for a bound.
ValueRange OfSum(const RangeQuery& q, Expr count, double size) {
  const DType type = q.result().dtype;
  if ((type != DType::kFloat && type != DType::kDouble) || !ProvenLe(count, kMostSummands)) return {};
  const double bound = static_cast<double>(RangeOf(count).hi) * size * kRoomForSums;
  return bound < LargestFinite(DType::kFloat) ? ValueRange{-bound, bound, false} : ValueRange();
}

// An earlier visit's bounds stay, which saves a second scan of the weights.
bool IsSettled(const RangeQuery& q) { return q.before() != nullptr && !q.before()->may_be_nan; }

ValueRange OfMatMul(const RangeQuery& q) {
  if (IsSettled(q) || !q.is_float() || q.fact(0)->rank() < 1 || q.fact(0)->constant) return {};
  const ValueRange left = q.in(0);
  const ValueRange right = left.is_finite() ? q.in(1) : ValueRange();
  if (!right.is_finite()) return {};
  const double size = left.magnitude() * right.magnitude();
  const Expr count = q.fact(0)->dims.back();
  if (count.is_constant()) return OfSum(q, count, size);
  // Rounded, a sum stops growing once its terms are below half a unit in its last place.
  const double bound = size * 0x1p40;
  return q.result().dtype == DType::kFloat && bound < 0x1p127 ? ValueRange{-bound, bound, false}
                                                              : ValueRange();
}

// A normalised element is at most the root of their number, whatever the input's size.
ValueRange OfNormalization(const RangeQuery& q) {
  const Fact& data = *q.fact(0);
  int64_t axis = q.attribute("axis") != nullptr ? q.attribute("axis")->i : -1;
  axis += axis < 0 ? data.rank() : 0;
  if (IsSettled(q) || axis < 0 || axis >= data.rank() || !(q.Float("epsilon", 1e-5) >= 0x1p-100)) return {};
  const Expr count = Product(std::span(data.dims).subspan(static_cast<size_t>(axis)));
  const ValueRange x = q.in(0);
  if (!x.is_finite() || !OfSum(q, count, 4 * x.magnitude() * x.magnitude()).is_finite()) return {};
  const ValueRange gain = q.in(1);
  const ValueRange bias = q.fact(2) != nullptr ? q.in(2) : kOnlyZero;
  if (!gain.is_finite() || !bias.is_finite()) return {};
  const double bound = 2 * std::sqrt(static_cast<double>(RangeOf(count).hi)) * gain.magnitude();
  return {bias.least - bound, bias.greatest + bound, false};
}

constexpr auto kLayerRules = std::to_array<NamedRangeRule>({
    {"ArgMax", OfPositions},
    {"ArgMin", OfPositions},
    {"Compress", OfFirstOperand},
    {"Concat", OfJoined},
    {"DepthToSpace", OfFirstOperand},
    {"Expand", OfFirstOperand},
    {"Flatten", OfFirstOperand},
    {"Gather", OfFirstOperand},
    {"GatherElements", OfFirstOperand},
    {"GatherND", OfFirstOperand},
    {"GlobalMaxPool", OfExtremes},
    {"LayerNormalization", OfNormalization},
    {"MatMul", OfMatMul},
    {"MaxPool", OfMaxPool},
    {"NonZero",
     [](const RangeQuery&) {
       return ValueRange{0, kInfinity, false};
     }},
    {"Pad", OfPadded},
    {"ReduceMax", OfExtremes},
    {"ReduceMin", OfExtremes},
    {"Reshape", OfFirstOperand},
    {"RMSNormalization", OfNormalization},
    {"Slice", OfFirstOperand},
    {"Softmax",
     [](const RangeQuery& q) {
       return q.Approximately({0, 1, !q.in(0).is_finite()});
     }},
    {"SpaceToDepth", OfFirstOperand},
    {"Split", OfFirstOperand},
    {"Squeeze", OfFirstOperand},
    {"Tile", OfFirstOperand},
    {"TopK", OfFirstOperand},
    {"Transpose", OfFirstOperand},
    {"Trilu", [](const RangeQuery& q) { return Hull(q.in(0), kOnlyZero); }},
    {"Unsqueeze", OfFirstOperand},
});

}  // namespace

std::span<const NamedRangeRule> LayerRangeRules() { return kLayerRules; }

}  // namespace onnxfold
