// Turns the functions of a rule file into forms, or says what is wrong with them.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/written_function.h"
#include "passes/patterns/form.h"

namespace onnxfold::patterns {

inline constexpr size_t kMostTerms = 512;

// The forms point into `arena` and into the functions. An error starts with its line.
absl::StatusOr<std::vector<Form>> CompileRules(std::span<const WrittenFunction> functions, Arena& arena);

}  // namespace onnxfold::patterns
