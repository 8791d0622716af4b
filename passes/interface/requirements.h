// What a graph requires of its inputs' dims, read back from the facts that its nodes gave.
#pragma once

#include <string>
#include <vector>

#include "ir/model.h"

namespace onnxfold {

// Conditions such as "seq <= 512" and "height % 32 == 0". Each holds on every successful run. There may be
// more.
// That a dim is at least 1 goes without saying.
std::vector<std::string> DimRequirements(const Model& model);
// For --dim: each open dim is at least 1, but for a cache's length, to which a Concat adds.
std::vector<std::string> BoundsAgainstEmptiness(const Graph& graph);

}  // namespace onnxfold
