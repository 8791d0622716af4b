// Splits a loop among threads that live only as long as the loop.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace onnxfold {

// Elements of a simple loop that are worth starting a thread for.
inline constexpr int64_t kParallelGrain = int64_t{1} << 19;

// Calls `body(begin, end)` on ranges that cover [0, count) once, on at most `threads` threads, the
// caller's included. Each range but the last is a multiple of `grain` long. The ranges depend on
// `threads`, so the results must not depend on them.
void ParallelFor(int threads, int64_t count, int64_t grain, absl::FunctionRef<void(int64_t, int64_t)> body);

}  // namespace onnxfold
