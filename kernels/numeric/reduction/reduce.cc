// The Reduce ops, ArgMax and ArgMin. Floats are summed in order, in double.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "kernels/math/exponential.h"
#include "kernels/numeric/cursor.h"
#include "kernels/numeric/families.h"
#include "kernels/numeric/reduction/lanes.h"
#include "kernels/numeric/reduction/log_sum_exp.h"
#include "kernels/numeric/types.h"
#include "kernels/op/symbolic.h"

namespace onnxfold::numeric {
namespace {

enum class Reduction : uint8_t { kL1, kL2, kLogSum, kLogSumExp, kMax, kMean, kMin, kProd, kSum, kSumSquare };

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename T, typename Total, typename Step>
Total Accumulate(Reader<T>& lane, int64_t length, Total total, Step step) {
  for (int64_t i = 0; i < length; ++i) total = step(total, lane.Next());
  return total;
}

double ReduceReals(Reduction kind, Reader<double>& lane, int64_t length) {
  const auto sum = [&](auto term) {
    return Accumulate(lane, length, 0.0, [&](double total, double x) { return total + term(x); });
  };
  const auto square = [](double x) { return x * x; };
  switch (kind) {
    case Reduction::kL1:
      return sum([](double x) { return std::abs(x); });
    case Reduction::kL2:
      return std::sqrt(sum(square));
    case Reduction::kLogSum:
      return math::Log(sum(std::identity{}));
    case Reduction::kLogSumExp:
      return Accumulate(lane, length, LogSumExp{}, std::mem_fn(&LogSumExp::With)).value();
    case Reduction::kMax:
      return Accumulate(lane, length, -kInfinity,
                        [](double a, double x) { return x > a || std::isnan(x) ? x : a; });
    case Reduction::kMean:
      return sum(std::identity{}) / static_cast<double>(length);
    case Reduction::kMin:
      return Accumulate(lane, length, kInfinity,
                        [](double a, double x) { return x < a || std::isnan(x) ? x : a; });
    case Reduction::kProd:
      return Accumulate(lane, length, 1.0, std::multiplies<>{});
    case Reduction::kSum:
      return sum(std::identity{});
    case Reduction::kSumSquare:
      break;
  }
  return sum(square);
}

// Empty if a step leaves [low, high]: some runtimes then wrap, and others saturate.
template <typename T>
std::optional<T> ReduceIntegers(Reduction kind, Reader<T>& lane, int64_t length, T low, T high) {
  if (kind == Reduction::kMax) return Accumulate(lane, length, low, [](T a, T x) { return std::max(a, x); });
  if (kind == Reduction::kMin) return Accumulate(lane, length, high, [](T a, T x) { return std::min(a, x); });
  T total = kind == Reduction::kProd ? 1 : 0;
  for (int64_t i = 0; i < length; ++i) {
    T x = lane.Next();
    bool overflow = false;
    if (kind == Reduction::kL2 || kind == Reduction::kSumSquare) overflow = __builtin_mul_overflow(x, x, &x);
    if (kind == Reduction::kL1 && x < T{}) overflow = __builtin_sub_overflow(T{}, x, &x);
    overflow |= kind == Reduction::kProd ? __builtin_mul_overflow(total, x, &total)
                                         : __builtin_add_overflow(total, x, &total);
    if (overflow || total < low || total > high) return std::nullopt;
  }
  if (kind == Reduction::kL2) return static_cast<T>(std::sqrt(static_cast<double>(total)));
  return kind == Reduction::kMean ? total / static_cast<T>(length) : total;
}

// Writes one result for each lane. False if a lane has none.
template <typename In, typename Out, typename ReduceLane>
bool ReduceLanes(OpContext& c, const Lanes& lanes, ReduceLane reduce) {
  const Sink sink{c.WriteRaw(0), c.out(0).dtype, Walk::InOrder(lanes.count)};
  return lanes.ForAll([&](int64_t first, int64_t end) {
    Reader<In> in(lanes.source, first * lanes.length);
    Writer<Out> out(sink, first);
    for (int64_t lane = first; lane < end; ++lane) {
      const std::optional<Out> result = reduce(in);
      if (!result) return false;
      out.Put(*result);
    }
    return out.Flush();
  });
}

Outcome FoldReduction(OpContext& c, Reduction kind, std::span<const int64_t> axes) {
  const DType type = c.in(0).dtype;
  if (kind == Reduction::kLogSum || kind == Reduction::kLogSumExp) RETURN_IF_ERROR(RequireFloat(c));
  if (kind == Reduction::kMean && c.Count(0) == 0 && c.OutCount(0) != 0)
    return Declined("the mean of nothing is undefined");
  const int64_t work = SaturatingAdd(c.Count(0), c.OutCount(0));
  if (!(IsFloat(type) ? c.EvaluateOrDefer(work) : c.Evaluate(work))) return Done();
  const Lanes lanes(c, axes);
  if (IsFloat(type)) {
    ReduceLanes<double, double>(c, lanes,
                                [&](Reader<double>& in) { return ReduceReals(kind, in, lanes.length); });
    return Done();
  }
  const Interval range = IntegerRange(type);
  const bool fits = WithIntegerType(type, [&]<typename T>(T) {
    const T high = range.hi == kInt64Max ? std::numeric_limits<T>::max() : range.hi;
    return ReduceLanes<T, T>(
        c, lanes, [&](Reader<T>& in) { return ReduceIntegers<T>(kind, in, lanes.length, range.lo, high); });
  });
  return fits ? Done() : Declined("runtimes differ on an integer reduction that overflows");
}

void SetReducedShape(OpContext& c, DType type, std::span<const int64_t> axes) {
  const bool keep = c.Int("keepdims", 1) != 0;
  Exprs dims;
  for (int axis = 0; axis < c.in(0).rank(); ++axis) {
    if (std::ranges::find(axes, axis) == axes.end()) {
      dims.push_back(c.in(0).dims[axis]);
    } else if (keep) {
      dims.push_back(1);
    }
  }
  c.SetShape(0, type, std::move(dims));
}

void SetShapeForUnknownAxes(OpContext& c) {
  if (c.Int("keepdims", 1) == 0) return SetTypeLike(c, 0, c.in(0).dtype, Fact{});
  Exprs dims = c.in(0).dims;
  std::ranges::replace_if(
      dims, [](Expr dim) { return dim != Expr(1); }, Expr::Unknown());
  c.SetShape(0, c.in(0).dtype, std::move(dims));
}

void ReduceExpressions(OpContext& c, Reduction kind, std::span<const int64_t> axes) {
  if (kind == Reduction::kSum) ReduceSymbolic(c, axes, std::plus<>{});
  if (kind == Reduction::kProd) ReduceSymbolic(c, axes, std::multiplies<>{});
  if (kind == Reduction::kMax) ReduceSymbolic(c, axes, Max);
  if (kind == Reduction::kMin) ReduceSymbolic(c, axes, Min);
}

Outcome Reduce(OpContext& c, Reduction kind) {
  const ListOperand<Ints> given = c.IntOperand(1, "axes");
  if (given.present && !given.known) {
    SetShapeForUnknownAxes(c);
    return Done();
  }
  ASSIGN_OR_RETURN(Ints axes, c.Axes(given.values, c.in(0).rank()));
  if (axes.empty() && c.Int("noop_with_empty_axes", 0) == 0) {
    for (int axis = 0; axis < c.in(0).rank(); ++axis) axes.push_back(axis);
  }
  SetReducedShape(c, c.in(0).dtype, axes);
  if (!c.in(0).constant) ReduceExpressions(c, kind, axes);
  return FoldReduction(c, kind, axes);
}

template <bool kLargest>
Outcome ArgExtreme(OpContext& c) {
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), c.in(0).rank()));
  const Ints axes{axis};
  SetReducedShape(c, DType::kInt64, axes);
  if (c.in(0).dims[axis] == Expr(0)) return Declined("an empty axis has no extreme");
  const bool last = c.Int("select_last_index", 0) != 0;
  if (!c.Evaluate(c.Count(0))) return Done();
  const Lanes lanes(c, axes);
  const bool ordered = WithOrderedType(c.in(0).dtype, [&]<typename T>(T) {
    return ReduceLanes<T, int64_t>(
        c, lanes, [&](Reader<T>& in) { return FindExtreme(in, lanes.length, kLargest, last); });
  });
  return ordered ? Done() : Declined("runtimes differ on where NaN ranks");
}

}  // namespace

void RegisterReductions(Registry& registry) {
  const auto add = [&](std::string_view name, Reduction kind, uint32_t traits) {
    registry.Add(name, [kind](OpContext& c) { return Reduce(c, kind); },
                 {.traits = traits | kKeepsType | kReduces});
  };
  add("ReduceL1", Reduction::kL1, kRounds);
  add("ReduceL2", Reduction::kL2, kRounds);
  add("ReduceLogSum", Reduction::kLogSum, kRounds);
  add("ReduceLogSumExp", Reduction::kLogSumExp, kRounds);
  add("ReduceMax", Reduction::kMax, kSymbolic | kSelects);
  add("ReduceMean", Reduction::kMean, kRounds);
  add("ReduceMin", Reduction::kMin, kSymbolic | kSelects);
  add("ReduceProd", Reduction::kProd, kRounds | kSymbolic);
  add("ReduceSum", Reduction::kSum, kRounds | kSymbolic);
  add("ReduceSumSquare", Reduction::kSumSquare, kRounds);
  registry.Add("ArgMax", ArgExtreme<true>, {.traits = kAlongAxis});
  registry.Add("ArgMin", ArgExtreme<false>, {.traits = kAlongAxis});
}

}  // namespace onnxfold::numeric
