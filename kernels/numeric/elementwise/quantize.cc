// Linear quantisation, for a whole tensor, along an axis, or in blocks.
#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/numeric/elementwise/map.h"
#include "kernels/numeric/families.h"

namespace onnxfold::numeric {
namespace {

// A part of the tensor, and the scales and zero points that go with its elements.
struct ScaledRegion {
  Walk elements;
  Walk parameters;
};

absl::StatusOr<std::vector<ScaledRegion>> ScaledRegions(OpContext& c) {
  const Ints shape = c.Shape(0);
  const Ints scales = c.Shape(1);
  const Walk all = Walk::InOrder(c.Count(0));
  if (c.has_input(2) && c.Shape(2) != scales && (c.Count(1) != 1 || c.Count(2) != 1)) {
    return c.Invalid("the scale and the zero point must have one shape");
  }
  const int64_t block = c.Int("block_size", 0);
  if (block == 0 && c.Count(1) == 1) return std::vector<ScaledRegion>{{all, Walk::Broadcasting({}, shape)}};
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 1), c.in(0).rank()));
  const int64_t length = shape[axis];
  const int64_t inner = RowMajorStrides(shape)[axis];
  const int64_t outer = *ElementCount(std::span(shape).first(axis));
  if (block == 0) {
    if (scales != Ints{length}) return c.Invalid("there must be one scale for each index of the axis");
    return std::vector<ScaledRegion>{{all, Walk(Ints{outer, length, inner}, Ints{0, 1, 0})}};
  }
  if (block < 0) return c.Invalid("`block_size` must not be negative");
  const int64_t whole = length / block;
  const int64_t rest = length % block;
  Ints expected = shape;
  expected[axis] = whole + (rest > 0 ? 1 : 0);
  if (scales != expected) return c.Invalid("there must be one scale for each block");
  const auto region = [&](int64_t first, int64_t blocks, int64_t size) {
    const Ints dims{outer, blocks, size, inner};
    return ScaledRegion{Walk(dims, Ints{length * inner, size * inner, inner, 1}, first * block * inner),
                        Walk(dims, Ints{expected[axis] * inner, inner, 0, 1}, first * inner)};
  };
  return std::vector{region(0, whole, std::min(block, length)), region(whole, 1, rest)};
}

// Calls `map` with plans from (x, scale, zero point) to output 0. False if one of those calls is.
bool MapRegions(OpContext& c, std::span<const ScaledRegion> regions, absl::FunctionRef<bool(MapPlan&)> map) {
  static constexpr float kZero = 0;
  const std::byte* x = c.ReadRaw(0);
  const std::byte* scale = c.ReadRaw(1);
  const std::byte* zero = c.has_input(2) ? c.ReadRaw(2) : nullptr;
  std::byte* y = c.WriteRaw(0);
  return std::ranges::all_of(regions, [&](const ScaledRegion& region) {
    const Source no_zero{reinterpret_cast<const std::byte*>(&kZero), DType::kFloat,
                         Walk::Broadcasting({}, Ints{region.elements.count()})};
    MapPlan plan{.sources = {{x, c.in(0).dtype, region.elements},
                             {scale, c.in(1).dtype, region.parameters},
                             c.has_input(2) ? Source{zero, c.in(2).dtype, region.parameters} : no_zero},
                 .sink = {y, c.out(0).dtype, region.elements},
                 .threads = c.options().threads};
    return map(plan);
  });
}

// Quantised weights stay so unless the user asks otherwise.
bool FoldsQuantized(OpContext& c, bool is_asked) {
  if (!c.InputsAreConstant()) return false;
  if (!is_asked) c.Withhold(Obstacle::kQuantized);
  return is_asked;
}

Outcome DequantizeLinear(OpContext& c) {
  ASSIGN_OR_RETURN(const DType type, TypeAttribute(c, "output_dtype", c.in(1).dtype));
  c.SetShape(0, type, c.in(0).dims);
  if (!FoldsQuantized(c, c.options().fold_dequantize)) return Done();
  if (!IsFloat(type) || BitWidth(type) < 16)
    return c.Invalid("the result must be a float of 16 bits or more");
  ASSIGN_OR_RETURN(const auto regions, ScaledRegions(c));
  if (!c.EvaluateOrDefer(c.Count(0))) return Done();
  MapRegions(c, regions, [](const MapPlan& plan) {
    const auto restore = [](auto x, float scale, float zero) {
      return (static_cast<float>(x) - zero) * scale;
    };
    // Most weights are bytes, which the loop widens itself.
    if (plan.sources[0].type == DType::kInt8) return Map<float, int8_t, float, float>(plan, restore);
    if (plan.sources[0].type == DType::kUint8) return Map<float, uint8_t, float, float>(plan, restore);
    return Map<float, float, float, float>(plan, restore);
  });
  return Done();
}

void RoundToType(DType type, float* values, int64_t count) {
  std::array<uint16_t, kBlock> narrow;
  ConvertElements(DType::kFloat, values, type, narrow.data(), count);
  ConvertElements(type, narrow.data(), DType::kFloat, values, count);
}

bool QuantizeRegion(const MapPlan& plan, DType precision) {
  const bool to_integer = IsInteger(plan.sink.type);
  const Interval range = to_integer ? IntegerRange(plan.sink.type) : Interval{};
  const auto low = static_cast<float>(range.lo);
  const auto high = static_cast<float>(range.hi);
  const auto loop = [&](const Blocks& in, void* out, int64_t count) {
    auto* y = static_cast<float*>(out);
    const auto* zero = static_cast<const float*>(in[2]);
    MapBlock<float, float, float>(std::divides<>{}, in, y, count, std::make_index_sequence<2>{});
    if (BitWidth(precision) == 16) RoundToType(precision, y, count);
    for (int64_t i = 0; i < count; ++i) {
      if (to_integer) {
        y[i] = std::clamp(std::rint(y[i]) + zero[i], low, high);
      } else if (zero[i] != 0) {
        y[i] += zero[i];
      }
    }
    return true;
  };
  return RunMap(plan, std::array{DType::kFloat, DType::kFloat, DType::kFloat}, DType::kFloat, loop);
}

Outcome QuantizeLinear(OpContext& c) {
  ASSIGN_OR_RETURN(const DType type,
                   TypeAttribute(c, "output_dtype", c.has_input(2) ? c.in(2).dtype : DType::kUint8));
  c.SetShape(0, type, c.in(0).dims);
  if (!FoldsQuantized(c, c.options().fold_dequantize || c.options().fold_quantize)) return Done();
  if (BitWidth(type) > 16) return c.Invalid("the result must have at most 16 bits");
  ASSIGN_OR_RETURN(const DType precision, TypeAttribute(c, "precision", c.in(1).dtype));
  if (!IsFloat(precision) || precision == DType::kDouble) return Declined(Cat("it divides in ", precision));
  ASSIGN_OR_RETURN(const auto regions, ScaledRegions(c));
  const bool saturate = c.Int("saturate", 1) != 0;
  if (!c.Evaluate(c.Count(0))) return Done();
  const bool defined = MapRegions(c, regions, [&](MapPlan& plan) {
    plan.saturate = saturate;
    return QuantizeRegion(plan, precision);
  });
  return defined ? Done() : Declined("runtimes differ on quantising NaN");
}

Outcome DynamicQuantizeLinear(OpContext& c) {
  c.SetShape(0, DType::kUint8, c.in(0).dims);
  c.SetShape(1, DType::kFloat, {});
  c.SetShape(2, DType::kUint8, {});
  if (!c.Evaluate(c.Count(0))) return Done();
  const std::span<const float> x = c.Read<float>(0);
  float low = 0;
  float high = 0;
  for (const float value : x) {
    if (std::isnan(value)) return Declined("runtimes differ on quantising NaN");
    low = std::min(low, value);
    high = std::max(high, value);
  }
  constexpr float kLevels = 255;
  const float scale = high == low ? 1 : (high - low) / kLevels;
  if (!std::isnormal(scale)) return Declined("its range gives no usable scale");
  const float zero = std::rint(std::clamp(-low / scale, 0.0F, kLevels));
  std::ranges::transform(x, c.Write<uint8_t>(0).begin(), [=](float value) {
    return static_cast<uint8_t>(std::clamp(std::rint(value / scale) + zero, 0.0F, kLevels));
  });
  c.Write<float>(1)[0] = scale;
  c.Write<float>(2)[0] = zero;
  return Done();
}

}  // namespace

void RegisterQuantization(Registry& registry) {
  registry.Add("DynamicQuantizeLinear", DynamicQuantizeLinear);
  // ONNX Runtime's own pair takes more types in old opsets.
  for (const std::string_view domain : {"", "com.microsoft"}) {
    registry.Add("DequantizeLinear", DequantizeLinear, {2, kDequantizes, domain});
    registry.Add("QuantizeLinear", QuantizeLinear, {2, kQuantizes, domain});
  }
}

}  // namespace onnxfold::numeric
