// Cast, CastLike and BitCast.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <vector>

#include "absl/strings/charconv.h"
#include "absl/strings/str_format.h"
#include "kernels/cpu/parallel.h"
#include "kernels/evaluation/evaluator.h"
#include "kernels/numeric/elementwise/map.h"
#include "kernels/numeric/families.h"
#include "kernels/op/symbolic.h"

namespace onnxfold::numeric {
namespace {

constexpr int64_t kTextWork = 64;

// Eight digits, as the specification's example and ONNX Runtime have.
std::string NumberText(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-INF" : "INF";
  return absl::StrFormat("%.8g", value);
}
std::string NumberText(int64_t value) { return Cat(value); }
std::string NumberText(uint64_t value) { return Cat(value); }

template <typename T>
Outcome PrintNumbers(OpContext& c) {
  std::ranges::transform(c.Read<T>(0), c.Write<std::string_view>(0).begin(),
                         [&](T value) { return c.Save(NumberText(value)); });
  return Done();
}

template <typename T>
Outcome ParseNumbers(OpContext& c) {
  const std::span<T> numbers = c.Write<T>(0);
  auto number = numbers.begin();
  for (std::string_view text : c.Read<std::string_view>(0)) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    const char* end = text.data() + text.size();
    // libc++ reads no floats before version 20. Abseil does, and would also take hexadecimal ones.
    const auto [stop, error] = [&] {
      if constexpr (std::is_floating_point_v<T>) {
        return absl::from_chars(text.data(), end, *number);
      } else {
        return std::from_chars(text.data(), end, *number);
      }
    }();
    bool valid = error == std::errc() && stop == end && text.find_first_of("xX") == std::string_view::npos;
    if constexpr (std::is_same_v<T, int64_t>) {
      valid = valid && Interval{*number, *number}.Within(IntegerRange(c.out(0).dtype));
    }
    if (!valid) return c.Invalid("a string must spell a number of the target type");
    ++number;
  }
  return Done();
}

Outcome CastText(OpContext& c, DType from, DType to) {
  const DType number = from == DType::kString ? to : from;
  if (from == DType::kString && IsFloat(to) && BitWidth(to) < 16)
    return Declined("it reads a small float from text");
  if (!c.Evaluate(SaturatingMul(c.Count(0), kTextWork))) return Done();
  const auto convert = [&]<typename T>(T) { return number == to ? ParseNumbers<T>(c) : PrintNumbers<T>(c); };
  return IsFloat(number) ? convert(double{}) : WithIntegerType(number, convert);
}

absl::StatusOr<Conversion> ReadConversion(OpContext& c) {
  Conversion how{.saturate = c.Int("saturate", 1) != 0};
  const std::string_view mode = c.String("round_mode", "up");
  if (mode == "down") {
    how.exponent_rounding = ExponentRounding::kDown;
  } else if (mode == "nearest") {
    how.exponent_rounding = ExponentRounding::kNearest;
  } else if (mode != "up") {
    return c.Invalid("`round_mode` must be up, down or nearest");
  }
  return how;
}

// Before opset 24 the specification saturates an infinity to NaN in these types, and runtimes do not.
bool DisputesInfinity(const OpContext& c, DType to) {
  return c.opset() < 24 && (to == DType::kFloat8E4M3FNUZ || to == DType::kFloat8E5M2FNUZ);
}

Outcome CastNumbers(OpContext& c, DType from, DType to) {
  ASSIGN_OR_RETURN(const Conversion how, ReadConversion(c));
  const int64_t count = c.Count(0);
  const bool truncates = IsFloat(from) && IsInteger(to);
  const bool may_fail = truncates || to == DType::kFloat8E8M0 || DisputesInfinity(c, to);
  if (!(may_fail ? c.Evaluate(count) : c.EvaluateOrDefer(count))) return Done();
  if (DisputesInfinity(c, to) && how.saturate &&
      std::ranges::any_of(c.Read<float>(0), [](float x) { return std::isinf(x); })) {
    return Declined("runtimes differ on saturating an infinity");
  }
  if (truncates && BitWidth(to) < 8 &&
      std::ranges::any_of(c.Read<double>(0), [](double x) { return std::abs(x - std::trunc(x)) >= 0.5; })) {
    return Declined("runtimes differ on whether a cast to fewer than 8 bits rounds or truncates");
  }
  const std::byte* source = c.ReadRaw(0);
  std::byte* target = c.WriteRaw(0);
  const bool defined =
      ParallelAll(c.options().threads, count, kParallelGrain, [&](int64_t begin, int64_t end) {
        return ConvertElements(from, source + begin * ElementWidth(from), to,
                               target + begin * ElementWidth(to), end - begin, how);
      });
  // Runtimes go on with some number, and a model may well discard it.
  return defined ? Done() : Declined(Cat("runtimes differ on casting a value outside the range of ", to));
}

Outcome CastTo(OpContext& c, DType to) {
  const Fact& input = c.in(0);
  SetTypeLike(c, 0, to, input);
  if (!input.has_shape() || input.dtype == DType::kUndefined) return Done();
  if (input.dtype == to) {
    c.out(0) = input;
    return Done();
  }
  for (const DType type : {input.dtype, to}) {
    if (type == DType::kComplex64 || type == DType::kComplex128)
      return Declined("it is not defined for complex numbers");
  }
  if (input.dtype == DType::kString || to == DType::kString) return CastText(c, input.dtype, to);
  if (!input.constant) CastSymbolic(c);
  return CastNumbers(c, input.dtype, to);
}

Outcome Cast(OpContext& c) {
  ASSIGN_OR_RETURN(const DType to, TypeAttribute(c, "to", DType::kUndefined));
  return CastTo(c, to);
}

Outcome CastLike(OpContext& c) {
  const DType to = c.in(1).dtype;
  if (!c.in(1).is_tensor() || to == DType::kUndefined) return Declined("the target type is not known");
  RETURN_IF_ERROR(CastTo(c, to));
  const Tensor& known = c.in(0).constant ? c.in(0).constant : c.in(0).splat;
  if (c.InputsAreConstant() || !known || DisputesInfinity(c, to)) return Done();
  // The second input gives only a type, so its value need not be known.
  std::vector<Attribute> attributes = {
      {.name = "to", .type = AttributeType::kInt, .i = static_cast<int64_t>(to)}};
  attributes.insert(attributes.end(), c.call().attributes.begin(), c.call().attributes.end());
  if (Tensor cast = c.evaluator().Compute("Cast", {&known, 1}, attributes)) {
    if (c.in(0).constant) {
      c.SetConstant(0, std::move(cast));
    } else {
      c.SetSplat(0, std::move(cast));
    }
  }
  return Done();
}

Outcome BitCast(OpContext& c) {
  ASSIGN_OR_RETURN(const DType to, TypeAttribute(c, "to", DType::kUndefined));
  const DType from = c.in(0).dtype;
  if (BitWidth(from) != BitWidth(to) || from == DType::kString || to == DType::kString) {
    return c.Invalid("both types must be numbers of one width");
  }
  c.SetShape(0, to, c.in(0).dims);
  const int64_t count = c.Count(0);
  if (!(to == DType::kBool ? c.Evaluate(count) : c.EvaluateOrDefer(count))) return Done();
  const std::span bits(c.ReadRaw(0), count * ElementWidth(from));
  if (to == DType::kBool && std::ranges::any_of(bits, [](std::byte bit) { return bit > std::byte{1}; })) {
    return c.Invalid("a bool must be 0 or 1");
  }
  std::ranges::copy(bits, c.WriteRaw(0));
  return Done();
}

}  // namespace

void RegisterCasts(Registry& registry) {
  registry.Add("BitCast", BitCast, {1, kPointwise | kStep | kAnyElement});
  registry.Add("Cast", Cast, {1, kPointwise | kSymbolic | kAnyInput | kAnyElement});
  registry.Add("CastLike", CastLike, {2, kSymbolic | kAnyInput | kAnyElement});
}

}  // namespace onnxfold::numeric
