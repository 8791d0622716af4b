#include "kernels/movement/indexed/scatter_reduce.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace onnxfold::movement {
namespace {

template <typename Visit>
void ForEachUpdate(const Runs& runs, const Visit& visit) {
  int64_t update = 0;
  for (const int64_t start : runs.starts) {
    for (int64_t i = 0; i < runs.length; ++i) visit(start + i, update++);
  }
}

template <typename T>
T CombineUpdate(ScatterReduction reduction, T old, T update) {
  // Unsigned arithmetic wraps, as the narrower types then do on the way out.
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  if (reduction == ScatterReduction::kAdd) return static_cast<T>(Wrapping(old) + Wrapping(update));
  if (reduction == ScatterReduction::kMul) return static_cast<T>(Wrapping(old) * Wrapping(update));
  return reduction == ScatterReduction::kMax ? std::max(old, update) : std::min(old, update);
}

double RoundedTo(DType type, double value) {
  uint64_t narrow = 0;
  ConvertElements(DType::kDouble, &value, type, &narrow, 1);
  ConvertElements(type, &narrow, DType::kDouble, &value, 1);
  return value;
}

template <typename T>
void ScatterCombined(OpContext& c, const Runs& runs, ScatterReduction reduction) {
  const std::span<const T> updates = c.Read<T>(2);
  const std::span<T> result = c.Write<T>(0);
  std::ranges::copy(c.Read<T>(0), result.begin());
  const DType type = c.in(0).dtype;
  ForEachUpdate(runs, [&](int64_t target, int64_t update) {
    result[target] = CombineUpdate(reduction, result[target], updates[update]);
    if constexpr (std::is_floating_point_v<T>) result[target] = RoundedTo(type, result[target]);
  });
}

// `Sum` is wide enough not to overflow.
template <typename T, typename Sum>
void ScatterMeans(OpContext& c, const Runs& runs) {
  const std::span<const T> data = c.Read<T>(0);
  const std::span<const T> updates = c.Read<T>(2);
  std::vector<int64_t> counts(data.size(), 1);
  std::vector<Sum> sums(data.begin(), data.end());
  ForEachUpdate(runs, [&](int64_t target, int64_t update) {
    ++counts[target];
    sums[target] += updates[update];
  });
  const std::span<T> result = c.Write<T>(0);
  for (size_t i = 0; i < result.size(); ++i) {
    Sum mean = sums[i] / counts[i];
    if constexpr (std::is_integral_v<T>) mean -= sums[i] % counts[i] < 0 ? 1 : 0;
    result[i] = static_cast<T>(mean);
  }
}

Outcome ScatterFloats(OpContext& c, const Runs& runs, ScatterReduction reduction) {
  const auto holds = [&](auto predicate) {
    return std::ranges::any_of(c.Read<double>(0), predicate) ||
           std::ranges::any_of(c.Read<double>(2), predicate);
  };
  if (reduction == ScatterReduction::kMax || reduction == ScatterReduction::kMin) {
    if (holds([](double value) { return std::isnan(value); }))
      return Declined("runtimes order NaN differently");
  } else if (c.options().exact && (reduction == ScatterReduction::kMean || HasDuplicates(runs))) {
    c.Withhold(Obstacle::kExact);
    return Done();
  }
  if (reduction != ScatterReduction::kMean) {
    ScatterCombined<double>(c, runs, reduction);
    return Done();
  }
  constexpr double kSafeToSum = 1e290;
  if (holds([](double value) { return std::isfinite(value) && std::abs(value) > kSafeToSum; })) {
    return Declined("the sum for a mean may overflow");
  }
  ScatterMeans<double, double>(c, runs);
  return Done();
}

template <typename T>
void ScatterIntegers(OpContext& c, const Runs& runs, ScatterReduction reduction) {
  if (reduction == ScatterReduction::kMean) return ScatterMeans<T, __int128>(c, runs);
  ScatterCombined<T>(c, runs, reduction);
}

}  // namespace

absl::StatusOr<ScatterReduction> ReadScatterReduction(OpContext& c) {
  const std::string_view name = c.String("reduction", "none");
  if (name == "none") return ScatterReduction::kNone;
  if (name == "add") return ScatterReduction::kAdd;
  if (name == "mul") return ScatterReduction::kMul;
  if (name == "max") return ScatterReduction::kMax;
  if (name == "min") return ScatterReduction::kMin;
  if (name == "mean" && c.in(0).dtype != DType::kBool) return ScatterReduction::kMean;
  return c.Invalid(Cat("there is no reduction ", name, " for ", c.in(0).dtype));
}

Outcome ScatterReducing(OpContext& c, const Runs& runs, ScatterReduction reduction) {
  constexpr int64_t kScratchPerElement = 32;
  const DType type = c.in(0).dtype;
  if (!IsIntegerOrBool(type) && !IsFloat(type)) return Declined("only real numbers are reduced");
  if (!c.Evaluate(SaturatingAdd(c.Count(0), c.Count(2))) ||
      !c.Fits(SaturatingMul(c.Count(0), kScratchPerElement))) {
    return Done();
  }
  if (IsFloat(type)) return ScatterFloats(c, runs, reduction);
  if (type == DType::kUint64) {
    ScatterIntegers<uint64_t>(c, runs, reduction);
  } else {
    ScatterIntegers<int64_t>(c, runs, reduction);
  }
  return Done();
}

bool HasDuplicates(const Runs& runs) {
  std::vector<int64_t> starts = runs.starts;
  std::ranges::sort(starts);
  return runs.length > 0 && std::ranges::adjacent_find(starts) != starts.end();
}

}  // namespace onnxfold::movement
