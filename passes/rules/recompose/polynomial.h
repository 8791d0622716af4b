// Reads a power, however it was spelled.
#pragma once

#include "ir/graph.h"

namespace onnxfold {

// The x of a value that is x * x or x^2 and has one use, or null.
Value* BaseOfSquare(const Value* value);

}  // namespace onnxfold
