// The scatter ops' reductions, which combine updates with the elements that they address.
#pragma once

#include "kernels/movement/indexed/indices.h"

namespace onnxfold::movement {

enum class ScatterReduction : uint8_t { kNone, kAdd, kMul, kMax, kMin, kMean };

absl::StatusOr<ScatterReduction> ReadScatterReduction(OpContext& c);

// Writes output 0 if the inputs are constant. The updates are input 2, and are applied in order.
Outcome ScatterReducing(OpContext& c, const Runs& runs, ScatterReduction reduction);

// Whether two runs address the same elements.
bool HasDuplicates(const Runs& runs);

}  // namespace onnxfold::movement
