// The ranges of elementwise ops. Rounding is monotonic, so a correctly rounded op keeps the bounds that real
// arithmetic gives it. No bound comes from the C library's approximations, which differ between systems.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/ranges/range_rules.h"

namespace onnxfold {
namespace {

using Query = const RangeQuery&;

constexpr ValueRange kFalse = {0, 0, false};
constexpr ValueRange kTrue = {1, 1, false};
constexpr ValueRange kEither = {0, 1, false};

// An integer without a bound may wrap to the other end, so then it has neither.
ValueRange UnlessItWraps(Query q, const ValueRange& range) {
  return q.is_float() || range.magnitude() < 0x1p53 ? range : ValueRange();
}

ValueRange Negated(const ValueRange& a) { return {-a.greatest, -a.least, a.may_be_nan}; }

ValueRange Magnitudes(const ValueRange& a) {
  return {std::max({a.least, -a.greatest, 0.0}), a.magnitude(), a.may_be_nan};
}

ValueRange SumOf(const ValueRange& a, const ValueRange& b) {
  const bool cancels =
      (a.Holds(kInfinity) && b.Holds(-kInfinity)) || (a.Holds(-kInfinity) && b.Holds(kInfinity));
  return {a.least + b.least, a.greatest + b.greatest, a.may_be_nan || b.may_be_nan || cancels};
}

// A runtime may flush a subnormal operand to 0.
bool MayBeZero(const ValueRange& a) { return a.least < 0x1p-126 && a.greatest > -0x1p-126; }

ValueRange ProductOf(const ValueRange& a, const ValueRange& b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [least, greatest] = std::minmax({times(a.least, b.least), times(a.least, b.greatest),
                                              times(a.greatest, b.least), times(a.greatest, b.greatest)});
  const bool zero_by_infinity =
      (MayBeZero(a) && b.magnitude() == kInfinity) || (MayBeZero(b) && a.magnitude() == kInfinity);
  return {least, greatest, a.may_be_nan || b.may_be_nan || zero_by_infinity};
}

ValueRange SquareOf(const ValueRange& a) {
  const ValueRange size = Magnitudes(a);
  return {size.least * size.least, size.greatest * size.greatest, a.may_be_nan};
}

ValueRange QuotientOf(const ValueRange& a, const ValueRange& b) {
  if (MayBeZero(b)) return {};
  const auto over = [](double x, double y) { return std::isinf(y) ? 0 : x / y; };
  const auto [least, greatest] = std::minmax({over(a.least, b.least), over(a.least, b.greatest),
                                              over(a.greatest, b.least), over(a.greatest, b.greatest)});
  return {least, greatest,
          a.may_be_nan || b.may_be_nan || (a.magnitude() == kInfinity && b.magnitude() == kInfinity)};
}

// Runtimes differ in whether these pass a NaN on, or give the other operand.
ValueRange GreaterOf(const ValueRange& a, const ValueRange& b) {
  const double least = std::max(a.may_be_nan ? -kInfinity : a.least, b.may_be_nan ? -kInfinity : b.least);
  return {std::max(least, std::min(a.least, b.least)), std::max(a.greatest, b.greatest),
          a.may_be_nan || b.may_be_nan};
}

ValueRange LesserOf(const ValueRange& a, const ValueRange& b) {
  return Negated(GreaterOf(Negated(a), Negated(b)));
}

template <ValueRange (*kCombine)(const ValueRange&, const ValueRange&)>
ValueRange OfAllOperands(Query q) {
  ValueRange range = q.in(0);
  for (size_t i = 1; i < q.input_count(); ++i) range = kCombine(range, q.in(i));
  return range;
}

ValueRange Clipped(Query q) {
  const double widest = q.is_float() ? LargestFinite(q.result().dtype) : kInfinity;
  const auto bound = [&](size_t input, std::string_view name, double sign) {
    if (q.fact(input) != nullptr) return q.in(input);
    if (q.attribute(name) != nullptr) return ValueRange{q.Float(name, 0), q.Float(name, 0), false};
    // Without a bound, a runtime may stop at the largest finite number.
    return ValueRange{std::min(sign * widest, sign * kInfinity), std::max(sign * widest, sign * kInfinity),
                      false};
  };
  const ValueRange x = q.in(0);
  const ValueRange lo = bound(1, "min", -1);
  const ValueRange hi = bound(2, "max", 1);
  if (lo.may_be_nan || hi.may_be_nan) return {};
  return {std::min(std::max(x.least, lo.least), hi.least),
          std::min(std::max(x.greatest, lo.greatest), hi.greatest), x.may_be_nan};
}

ValueRange Divided(Query q) {
  const ValueRange range = QuotientOf(q.in(0), q.in(1));
  if (q.is_float()) return range;
  return q.in(0).magnitude() <= 0x1p31
             ? ValueRange{std::trunc(range.least), std::trunc(range.greatest), false}
             : ValueRange();
}

ValueRange Remainder(Query q) {
  const ValueRange divisor = q.in(1);
  if (q.is_float() || divisor.least < 1) return {};
  const bool keeps_sign = q.attribute("fmod") != nullptr && q.attribute("fmod")->i != 0;
  return {keeps_sign && q.in(0).least < 0 ? 1 - divisor.greatest : 0, divisor.greatest - 1, false};
}

ValueRange Converted(Query q) {
  const ValueRange x = q.in(0);
  if (q.result().dtype == DType::kBool) {
    return !MayBeZero(x) && !x.may_be_nan ? kTrue : x.Within(0, 0) && !x.may_be_nan ? kFalse : kEither;
  }
  if (q.is_float()) return x;
  // A float that an integer does not hold, NaN among them, may become anything.
  if (IsFloat(q.fact(0)->dtype) && !x.is_finite()) return {};
  if (q.fact(0)->dtype == DType::kUint64 && !x.is_finite()) return {};
  // Runtimes round, and do not truncate, to the types of under a byte.
  if (BitWidth(q.result().dtype) < 8 || (x.is_finite() && x.magnitude() >= 0x1p53)) return {};
  return {std::trunc(x.least), std::trunc(x.greatest), x.may_be_nan};
}

// Every comparison with a NaN is false.
template <size_t kLesser, bool kOrEqual>
ValueRange Ordered(Query q) {
  const ValueRange a = q.in(kLesser);
  const ValueRange b = q.in(1 - kLesser);
  if (kOrEqual ? a.least > b.greatest : a.least >= b.greatest) return kFalse;
  const bool holds = kOrEqual ? a.greatest <= b.least : a.greatest < b.least;
  return holds && !a.may_be_nan && !b.may_be_nan ? kTrue : kEither;
}

ValueRange Equality(Query q) {
  const ValueRange a = q.in(0);
  const ValueRange b = q.in(1);
  const ValueRange both = Hull(a, b);
  if (both.least == both.greatest && both.is_finite()) return kTrue;
  return a.least > b.greatest || b.least > a.greatest ? kFalse : kEither;
}

ValueRange Chosen(Query q) {
  const ValueRange condition = q.in(0);
  return condition.least > 0 ? q.in(1) : condition.greatest < 1 ? q.in(2) : Hull(q.in(1), q.in(2));
}

// For an approximated function with these bounds. Some give NaN for an infinity.
template <int kLeast, int kGreatest>
ValueRange Bounded(Query q) {
  return q.Approximately({kLeast, kGreatest, !q.in(0).is_finite()});
}

ValueRange Exponential(Query q) {
  const ValueRange x = q.in(0);
  // e^x is below 2^(1.5 x).
  const double exponent = std::ceil(std::clamp(1.5 * x.greatest, 0.0, 2000.0));
  return q.Approximately({0, std::ldexp(1.0, static_cast<int>(exponent)), x.may_be_nan});
}

// For x times a gate from 0 to 1.
ValueRange Gated(Query q) {
  const ValueRange x = q.in(0);
  if (!x.is_finite() || x.magnitude() > 0x1p40) return {};
  return q.Approximately({-x.magnitude(), x.magnitude(), false});
}

ValueRange ToWholeNumber(Query q) {
  const ValueRange x = q.in(0);
  return {std::floor(x.least), std::ceil(x.greatest), x.may_be_nan};
}

ValueRange Rectified(Query q) {
  const ValueRange x = q.in(0);
  return {x.may_be_nan ? 0 : std::max(x.least, 0.0), std::max(x.greatest, 0.0), x.may_be_nan};
}

ValueRange Root(Query q) {
  const ValueRange x = q.in(0);
  return q.Approximately(
      {std::sqrt(std::max(x.least, 0.0)), std::sqrt(std::max(x.greatest, 0.0)), x.may_be_nan || x.least < 0});
}

ValueRange Power(Query q) {
  return q.is_float() && q.in(1).Within(2, 2) && !q.in(1).may_be_nan ? q.Approximately(SquareOf(q.in(0)))
                                                                     : ValueRange();
}

ValueRange Multiplied(Query q) {
  return UnlessItWraps(q, q.fact(0) == q.fact(1) ? SquareOf(q.in(0)) : ProductOf(q.in(0), q.in(1)));
}

constexpr auto kPointwiseRules = std::to_array<NamedRangeRule>({
    {"Abs", [](Query q) { return UnlessItWraps(q, Magnitudes(q.in(0))); }},
    {"Add", [](Query q) { return UnlessItWraps(q, SumOf(q.in(0), q.in(1))); }},
    {"And", OfAllOperands<LesserOf>},
    {"Cast", Converted},
    {"Ceil", ToWholeNumber},
    {"Clip", Clipped},
    {"Cos", Bounded<-1, 1>},
    {"Div", Divided},
    {"Equal", Equality},
    {"Erf", Bounded<-1, 1>},
    {"Exp", Exponential},
    {"Floor", ToWholeNumber},
    {"Gelu", Gated},
    {"Greater", Ordered<1, false>},
    {"GreaterOrEqual", Ordered<1, true>},
    {"HardSigmoid",
     [](Query q) {
       return ValueRange{0, 1, !q.in(0).is_finite()};
     }},
    {"HardSwish", Gated},
    {"IsInf", [](Query q) { return q.in(0).magnitude() < kInfinity ? kFalse : kEither; }},
    {"IsNaN", [](Query q) { return q.in(0).may_be_nan ? kEither : kFalse; }},
    {"Less", Ordered<0, false>},
    {"LessOrEqual", Ordered<0, true>},
    {"Max", OfAllOperands<GreaterOf>},
    {"Min", OfAllOperands<LesserOf>},
    {"Mish", Gated},
    {"Mod", Remainder},
    {"Mul", Multiplied},
    {"Neg", [](Query q) { return UnlessItWraps(q, Negated(q.in(0))); }},
    {"Not", [](Query q) { return SumOf(kTrue, Negated(q.in(0))); }},
    {"Or", OfAllOperands<GreaterOf>},
    {"Pow", Power},
    {"Reciprocal", [](Query q) { return q.Approximately(QuotientOf(kTrue, q.in(0))); }},
    {"Relu", Rectified},
    {"Round", ToWholeNumber},
    {"Sigmoid", Bounded<0, 1>},
    {"Sign",
     [](Query q) {
       return ValueRange{q.in(0).least < 0 ? -1.0 : 0.0, 1, q.in(0).may_be_nan};
     }},
    {"Sin", Bounded<-1, 1>},
    {"Softplus",
     [](Query q) {
       return ValueRange{0, kInfinity, !q.in(0).is_finite()};
     }},
    {"Softsign", Bounded<-1, 1>},
    {"Sqrt", Root},
    {"Sub", [](Query q) { return UnlessItWraps(q, SumOf(q.in(0), Negated(q.in(1)))); }},
    {"Swish", Gated},
    {"Tanh", Bounded<-1, 1>},
    {"Where", Chosen},
});

}  // namespace

std::span<const NamedRangeRule> PointwiseRangeRules() { return kPointwiseRules; }

}  // namespace onnxfold
