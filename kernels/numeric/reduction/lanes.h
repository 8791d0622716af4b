// A tensor seen as lanes: the runs of elements that differ only along some axes.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/functional/function_ref.h"
#include "kernels/numeric/cursor.h"
#include "kernels/op/op_context.h"

namespace onnxfold::numeric {

struct Lanes {
  // Of input 0, which is constant, along axes that are not negative.
  Lanes(OpContext& c, std::span<const int64_t> axes, bool backwards = false);

  // Calls `body(first, end)` on ranges of lanes, on several threads. False if one of the calls is.
  bool ForAll(absl::FunctionRef<bool(int64_t, int64_t)> body) const;

  int64_t count = 1;
  int64_t length = 1;
  int threads;
  Source source;  // Lane after lane.
};

// The position of the first or the last extreme among the next `length` elements. Empty if one is NaN.
template <typename T>
std::optional<int64_t> FindExtreme(Reader<T>& lane, int64_t length, bool largest, bool last) {
  int64_t found = 0;
  T best{};
  for (int64_t i = 0; i < length; ++i) {
    const T x = lane.Next();
    if (std::isnan(x)) return std::nullopt;
    if (i == 0 || (largest ? x > best : x < best) || (last && x == best)) {
      best = x;
      found = i;
    }
  }
  return found;
}

}  // namespace onnxfold::numeric
