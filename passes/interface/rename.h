// --rename: new names for inputs and outputs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/model.h"

namespace onnxfold {

// From an input's or an output's new name to the one that it had.
using OriginalNames = absl::flat_hash_map<std::string_view, std::string_view>;

// For a finished model. Each text is "OLD=NEW". All names change at once, so two may swap, and an inner value
// that has one of the new names gives way.
absl::StatusOr<OriginalNames> RenamePorts(Model& model, const std::vector<std::string>& texts);
// The texts that undo these, if the graph has all of their new names. Else none.
std::vector<std::string> ReversedRenames(const Graph& graph, const std::vector<std::string>& texts);

}  // namespace onnxfold
