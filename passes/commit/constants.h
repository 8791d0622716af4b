// Whether the constants that a rounding edit has computed still hold their numbers.
#pragma once

#include <optional>
#include <string>

#include "passes/commit/edit.h"

namespace onnxfold {

// One of them has overflowed, or has fallen so far below its type's normal range that it has lost digits.
std::optional<std::string> ConstantsFault(const Edit& edit);

}  // namespace onnxfold
