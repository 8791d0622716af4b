// Ops that combine any number of operands from left to right, and Clip.
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "kernels/cpu/parallel.h"
#include "kernels/formats/nans.h"
#include "kernels/numeric/elementwise/map.h"
#include "kernels/numeric/families.h"
#include "kernels/op/symbolic.h"

namespace onnxfold::numeric {
namespace {

// A NaN in either operand is the result.
struct Greatest {
  template <typename T>
  T operator()(T a, T b) const {
    return a < b || std::isnan(b) ? b : a;
  }
};
struct Least {
  template <typename T>
  T operator()(T a, T b) const {
    return b < a || std::isnan(b) ? b : a;
  }
};

Outcome SetVariadicShape(OpContext& c) {
  RETURN_IF_ERROR(RequireAllInputs(c));
  RETURN_IF_ERROR(RequireOneType(c, 0, c.input_count()));
  return SetBroadcastShape(c, c.in(0).dtype, c.input_count());
}

// `step` combines a block of results so far, in[0] and `out`, with one of the next operand.
Outcome FoldOperands(OpContext& c, DType type,
                     absl::FunctionRef<void(int, const Blocks&, void*, int64_t)> step) {
  if (!c.EvaluateOrDefer(SaturatingMul(c.OutCount(0), c.input_count()))) return Done();
  const MapPlan plan = PlanMap(c, c.input_count());
  ParallelFor(plan.threads, plan.sink.walk.count(), kParallelGrain, [&](int64_t begin, int64_t end) {
    std::array<Scratch, 3> scratch;
    for (int64_t start = begin; start < end; start += kBlock) {
      const int64_t count = std::min(kBlock, end - start);
      void* out = PlaceFor(plan.sink, start, count, type, scratch[2]);
      const void* result = Load(plan.sources[0], start, count, type, scratch[0]);
      for (int i = 1; i < std::ssize(plan.sources); ++i) {
        step(i, {result, Load(plan.sources[i], start, count, type, scratch[1])}, out, count);
        result = out;
      }
      if (result == out) UnifyNans(type, out, count);
      Store(plan.sink, start, count, type, result, scratch[2]);
    }
  });
  return Done();
}

template <typename T, typename Scalar>
void CombineBlocks(Scalar scalar, const Blocks& in, void* out, int64_t count) {
  MapBlock<T, T, T>(scalar, in, static_cast<T*>(out), count, std::make_index_sequence<2>{});
}

template <typename Choice, Expr (*kSymbolicForm)(Expr, Expr), FloatStep kStep>
Outcome Extremum(OpContext& c) {
  RETURN_IF_ERROR(SetVariadicShape(c));
  if (c.InputsAreConstant()) {
    return WithOrderedType(c.in(0).dtype, [&]<typename T>(T) {
      return FoldOperands(c, kDTypeOf<T>, [](int /*input*/, const Blocks& in, void* out, int64_t count) {
        CombineBlocks<T>(Choice{}, in, out, count);
      });
    });
  }
  if (!IsFloat(c.in(0).dtype)) {
    MapSymbolic(c, [](std::span<const Expr> x) {
      return std::accumulate(x.begin() + 1, x.end(), x[0], kSymbolicForm);
    });
  } else if (c.input_count() == 2) {
    FloatSymbolic(c, kStep);
  }
  return Done();
}

Outcome SumOver(OpContext& c, int divisor) {
  RETURN_IF_ERROR(SetVariadicShape(c));
  RETURN_IF_ERROR(RequireFloat(c));
  const int last = c.input_count() - 1;
  if (c.options().exact && last > 1) {
    if (c.InputsAreConstant()) c.Withhold(Obstacle::kExact);
    return Done();
  }
  return WithFloatType(c.in(0).dtype, [&]<typename T>(T) {
    return FoldOperands(c, kDTypeOf<T>, [=](int input, const Blocks& in, void* out, int64_t count) {
      if (input < last || divisor == 1) return CombineBlocks<T>(std::plus<>{}, in, out, count);
      CombineBlocks<T>([n = static_cast<T>(divisor)](T a, T b) { return (a + b) / n; }, in, out, count);
    });
  });
}

Outcome Sum(OpContext& c) { return SumOver(c, 1); }
Outcome Mean(OpContext& c) { return SumOver(c, c.input_count()); }

// A bound that is not given is the type's extreme, so it still clips an infinity.
template <typename T>
Outcome FoldClip(OpContext& c) {
  T low = std::numeric_limits<T>::lowest();
  T high = std::numeric_limits<T>::max();
  if constexpr (std::is_same_v<T, float>) {
    if (c.in(0).dtype == DType::kFloat16) high = 0x1.FFCp15F;
    if (c.in(0).dtype == DType::kBfloat16) high = 0x1.FEp127F;
    low = -high;
  }
  if (c.opset() < 11) {
    if constexpr (std::is_floating_point_v<T>) {
      low = c.Float("min", std::numeric_limits<float>::lowest());
      high = c.Float("max", std::numeric_limits<float>::max());
    } else {
      return RequireFloat(c);
    }
  } else {
    if (c.has_input(1)) low = c.Read<T>(1)[0];
    if (c.has_input(2)) high = c.Read<T>(2)[0];
  }
  if (std::isnan(low) || std::isnan(high)) return Declined("runtimes differ on a bound that is NaN");
  return Fold<T, T>(c, [=](T x) {
    const T raised = x < low ? low : x;
    return high < raised ? high : raised;
  });
}

Outcome Clip(OpContext& c) {
  SetUnaryShape(c);
  RETURN_IF_ERROR(RequireOneType(c, 0, 3));
  for (const int bound : {1, 2}) {
    if (c.has_input(bound) && c.Count(bound) != 1) return Declined("a bound is not a scalar");
  }
  if (c.InputsAreConstant())
    return WithOrderedType(c.in(0).dtype, [&]<typename T>(T) { return FoldClip<T>(c); });
  if (c.opset() >= 11) {
    MapSymbolic(c, [&](std::span<const Expr> x) {
      const Expr raised = c.has_input(1) ? Max(x[0], c.IntScalar(1)) : x[0];
      return c.has_input(2) ? Min(raised, c.IntScalar(2)) : raised;
    });
  }
  return Done();
}

}  // namespace

void RegisterVariadicOps(Registry& registry) {
  constexpr uint32_t kVariadic = kElementwise | kBroadcasts;
  registry.Add("Clip", Clip, {.traits = kSymbolic | kElementwise | kOneOperand});
  registry.Add("Max", Extremum<Greatest, Max, FloatStep::kMax>, {.traits = kVariadic | kSymbolic});
  registry.Add("Mean", Mean, {.traits = kVariadic | kRounds});
  registry.Add("Min", Extremum<Least, Min, FloatStep::kMin>, {.traits = kVariadic | kSymbolic});
  registry.Add("Sum", Sum, {.traits = kVariadic});
}

}  // namespace onnxfold::numeric
