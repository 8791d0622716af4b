// The rows of docs/rules.md for a built-in rule file.
#pragma once

#include <string>

#include "passes/patterns/form.h"

namespace onnxfold {

// For those of its rules that are lowerings, or for the others. Each row ends its line.
std::string ManualRows(patterns::Forms forms, bool lowerings);

}  // namespace onnxfold
