// An Einsum's equation, as a label for each axis.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/size.h"

namespace onnxfold::numeric {

// A letter's label is its code. The dims of an ellipsis have the labels below 'A', with the last at 0.
inline constexpr int64_t kLabelCount = 128;
static_assert(kMaxRank <= 'A');

struct Equation {
  std::vector<Ints> inputs;
  Ints output;
};

// For inputs of these ranks.
absl::StatusOr<Equation> ParseEquation(std::string_view spelling, std::span<const int64_t> ranks);

}  // namespace onnxfold::numeric
