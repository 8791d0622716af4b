// Ops that turn each lane into another as long: running sums and products, and the Softmax family.
#include <algorithm>
#include <cmath>
#include <functional>

#include "ir/expr_pool.h"
#include "kernels/math/exponential.h"
#include "kernels/numeric/cursor.h"
#include "kernels/numeric/families.h"
#include "kernels/numeric/reduction/lanes.h"
#include "kernels/numeric/reduction/log_sum_exp.h"
#include "kernels/numeric/types.h"

namespace onnxfold::numeric {
namespace {

constexpr int64_t kExponentialWork = 16;

// `transform` gets two readers of the lane, for two passes, and puts as many results. False if it is.
template <typename T, typename Transform>
bool TransformLanes(OpContext& c, const Lanes& lanes, Transform transform) {
  const Sink sink{c.WriteRaw(0), c.out(0).dtype, lanes.source.walk};
  if (lanes.length == 0) return true;
  return lanes.ForAll([&](int64_t first, int64_t end) {
    Reader<T> in(lanes.source, first * lanes.length);
    Reader<T> again(lanes.source, first * lanes.length);
    Writer<T> out(sink, first * lanes.length);
    for (int64_t lane = first; lane < end; ++lane) {
      if (!transform(in, again, out)) return false;
    }
    return out.Flush();
  });
}

// Running totals of a vector of dims, as for offsets. Those of data might wrap.
void CumulateDims(OpContext& c, absl::FunctionRef<Expr(Expr, Expr)> combine, Expr total, bool exclusive,
                  bool reverse) {
  Exprs elements = c.in(0).elements;
  if (c.in(0).dtype != DType::kInt64 || c.in(0).rank() != 1 || std::ranges::any_of(elements, HasData)) return;
  for (size_t i = 0; i < elements.size(); ++i) {
    Expr& element = elements[reverse ? elements.size() - 1 - i : i];
    const Expr next = combine(total, element);
    element = exclusive ? total : next;
    total = next;
  }
  c.SetElements(0, std::move(elements));
}

template <typename Operation, int kIdentity>
Outcome Cumulate(OpContext& c) {
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  const Expr given = c.IntScalar(1);
  if (!given.is_constant()) return Done();
  ASSIGN_OR_RETURN(const int axis, c.Axis(given.value(), c.in(0).rank()));
  const bool exclusive = c.Int("exclusive", 0) != 0;
  const bool reverse = c.Int("reverse", 0) != 0;
  if (!c.in(0).constant) CumulateDims(c, Operation{}, kIdentity, exclusive, reverse);
  if (!c.EvaluateOrDefer(c.Count(0))) return Done();
  const Lanes lanes(c, Ints{axis}, reverse);
  // A float's running total is kept in float, as runtimes keep it: over a long lane double would drift from
  // them.
  WithWrappingType(c.in(0).dtype, [&]<typename T>(T) {
    return TransformLanes<T>(c, lanes, [&](Reader<T>& in, Reader<T>& /*again*/, Writer<T>& out) {
      T total = kIdentity;
      for (int64_t i = 0; i < lanes.length; ++i) {
        const T next = i == 0 ? in.Next() : Operation{}(total, in.Next());
        out.Put(exclusive ? total : next);
        total = next;
      }
      return true;
    });
  });
  return Done();
}

Outcome LogCumSumExp(OpContext& c) {
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  RETURN_IF_ERROR(RequireFloat(c));
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), c.in(0).rank()));
  if (!c.EvaluateOrDefer(SaturatingMul(c.Count(0), kExponentialWork))) return Done();
  const Lanes lanes(c, Ints{axis});
  TransformLanes<double>(c, lanes, [&](Reader<double>& in, Reader<double>& /*again*/, Writer<double>& out) {
    LogSumExp total;
    for (int64_t i = 0; i < lanes.length; ++i) {
      total = total.With(in.Next());
      out.Put(total.value());
    }
    return true;
  });
  return Done();
}

// Sets the shape too. Before opset 13 a lane spans every axis from `axis` on.
absl::StatusOr<Ints> SoftmaxAxes(OpContext& c) {
  c.SetShape(0, c.in(0).dtype, c.in(0).dims);
  RETURN_IF_ERROR(RequireFloat(c));
  const bool flattens = c.opset() < 13;
  ASSIGN_OR_RETURN(const int first, c.Axis(c.Int("axis", flattens ? 1 : -1), c.in(0).rank()));
  Ints axes{first};
  while (flattens && axes.back() + 1 < c.in(0).rank()) axes.push_back(axes.back() + 1);
  return axes;
}

template <bool kLogarithm>
Outcome Softmax(OpContext& c) {
  ASSIGN_OR_RETURN(const Ints axes, SoftmaxAxes(c));
  if (!c.EvaluateOrDefer(SaturatingMul(c.Count(0), kExponentialWork))) return Done();
  const Lanes lanes(c, axes);
  TransformLanes<double>(c, lanes, [&](Reader<double>& in, Reader<double>& again, Writer<double>& out) {
    LogSumExp total;
    for (int64_t i = 0; i < lanes.length; ++i) total = total.With(in.Next());
    // The definition subtracts the peak, and an infinite one leaves NaN in the sum.
    const double excess = std::isinf(total.peak) ? std::nan("") : total.excess;
    const double logarithm = math::Log1p(excess);
    for (int64_t i = 0; i < lanes.length; ++i) {
      const double x = again.Next() - total.peak;
      out.Put(kLogarithm ? x - logarithm : math::Exp(x) / (excess + 1));
    }
    return true;
  });
  return Done();
}

Outcome Hardmax(OpContext& c) {
  ASSIGN_OR_RETURN(const Ints axes, SoftmaxAxes(c));
  if (!c.Evaluate(c.Count(0))) return Done();
  const Lanes lanes(c, axes);
  const auto mark = [&](Reader<double>& in, Reader<double>& /*again*/, Writer<double>& out) {
    const std::optional<int64_t> peak = FindExtreme(in, lanes.length, /*largest=*/true, /*last=*/false);
    for (int64_t i = 0; i < lanes.length; ++i) out.Put(i == peak ? 1 : 0);
    return peak.has_value();
  };
  return TransformLanes<double>(c, lanes, mark) ? Done() : Declined("runtimes differ on where NaN ranks");
}

}  // namespace

void RegisterLaneOps(Registry& registry) {
  registry.Add("CumProd", Cumulate<std::multiplies<>, 1>, {2, kKeepsType | kRounds | kSymbolic});
  registry.Add("CumSum", Cumulate<std::plus<>, 0>, {2, kKeepsType | kRounds | kSymbolic});
  registry.Add("Hardmax", Hardmax, {1, kAlongAxis | kKeepsType});
  registry.Add("LogCumSumExp", LogCumSumExp, {1, kAlongAxis | kKeepsType | kRounds});
  registry.Add("LogSoftmax", Softmax<true>, {1, kAlongAxis | kKeepsType | kRounds});
  registry.Add("Softmax", Softmax<false>, {1, kAlongAxis | kKeepsType | kRounds});
}

}  // namespace onnxfold::numeric
