// The one loop of the elementwise ops: it broadcasts, converts, and shares the work among threads.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "absl/functional/function_ref.h"
#include "kernels/math/series.h"
#include "kernels/numeric/types.h"
#include "kernels/numeric/walk.h"
#include "platform/simd.h"

namespace onnxfold::numeric {

inline constexpr uint32_t kElementwise = kPointwise | kKeepsType;
inline constexpr size_t kMaxMapOperands = 3;
// The work, in scalar operations, of one call of a function such as exp.
inline constexpr int64_t kLibraryCallWork = 8;

using Blocks = std::array<const void*, kMaxMapOperands>;
// Computes `count` results from as many elements of each operand. False if one is undefined.
using BlockLoop = absl::FunctionRef<bool(const Blocks& in, void* out, int64_t count)>;

struct MapPlan {
  absl::InlinedVector<Source, kMaxMapOperands> sources;
  Sink sink;
  int threads = 1;
  bool saturate = true;
};

// Gives output 0 the broadcast shape of the first `operands` inputs.
Outcome SetBroadcastShape(OpContext& c, DType type, int operands);
// The same for two inputs of one type.
Outcome SetBinaryShape(OpContext& c, DType type);
inline void SetUnaryShape(OpContext& c) { c.SetShape(0, c.in(0).dtype, c.in(0).dims); }

Source BroadcastSource(OpContext& c, int input);
Sink OutputSink(OpContext& c);
// From the first `operands` inputs to output 0.
MapPlan PlanMap(OpContext& c, int operands);
// `loop` sees the operands as `in_types`, and gives `out_type`. False if a result is undefined.
bool RunMap(const MapPlan& plan, std::span<const DType> in_types, DType out_type, BlockLoop loop);

template <typename Out, typename... In, typename Scalar, size_t... kIndex>
void MapBlock(Scalar scalar, Blocks in, Out* out, int64_t count,
              std::index_sequence<kIndex...> /*operands*/) {
  Vectorized(BestIsa(), [=] {
    [](Scalar f, Out* results, int64_t n, const In*... operands) {
#pragma omp simd
      for (int64_t i = 0; i < n; ++i) results[i] = f(operands[i]...);
    }(scalar, out, count, static_cast<const In*>(in[kIndex])...);
  });
}

// Applies `scalar`, which takes In... and has no side effect. False if a result does not fit the sink.
template <typename Out, typename... In, typename Scalar>
bool Map(const MapPlan& plan, Scalar scalar) {
  return RunMap(
      plan, std::array{kDTypeOf<In>...}, kDTypeOf<Out>, [&](const Blocks& in, void* out, int64_t count) {
        MapBlock<Out, In...>(scalar, in, static_cast<Out*>(out), count, std::index_sequence_for<In...>{});
        return true;
      });
}

// Evaluates an op whose every result is defined, if its inputs are constant.
template <typename Out, typename... In, typename Scalar>
Outcome Fold(OpContext& c, Scalar scalar, int64_t work_each = 1) {
  if (c.EvaluateOrDefer(SaturatingMul(c.OutCount(0), work_each)))
    Map<Out, In...>(PlanMap(c, sizeof...(In)), scalar);
  return Done();
}

// The same for two operands, where `scalar` may have no result. False if that happened.
template <typename T, typename Scalar>
bool FoldPartial(OpContext& c, Scalar scalar) {
  if (!c.Evaluate(SaturatingMul(c.OutCount(0), kLibraryCallWork))) return true;
  const auto loop = [&](const Blocks& in, void* out, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      const std::optional<T> result =
          scalar(static_cast<const T*>(in[0])[i], static_cast<const T*>(in[1])[i]);
      if (!result) return false;
      static_cast<T*>(out)[i] = *result;
    }
    return true;
  };
  return RunMap(PlanMap(c, 2), std::array{kDTypeOf<T>, kDTypeOf<T>}, kDTypeOf<T>, loop);
}

// A whole kernel for a function of one float. It is computed in double, and rounded once.
template <typename Scalar>
Outcome RealFunction(OpContext& c, Scalar scalar) {
  SetUnaryShape(c);
  RETURN_IF_ERROR(RequireFloat(c));
  return Fold<double, double>(
      c, [scalar](double x) { return math::WithPlainNan(scalar(x)); }, kLibraryCallWork);
}

// The same for a named function, which the loop then holds inline.
template <double kFunction(double)>
Outcome RealKernel(OpContext& c) {
  return RealFunction(c, [](double x) { return kFunction(x); });
}

}  // namespace onnxfold::numeric
