// --check takes the flags that made a model. These tell a name that such a run has removed from a mistake.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/model.h"
#include "passes/interface/input_shapes.h"

namespace onnxfold {

struct Settings;

// Gives the ports the names that the other flags know them by, and leaves out the names of values that are
// gone. It returns warnings.
absl::StatusOr<std::vector<std::string>> UndoJobs(Model& model, Settings& settings);

// Whether a flag may name an input, or a dim of one, that is not there.
bool InputsMayBeGone(const Settings& settings);
// Whether an earlier run has recorded that condition.
bool WasAssumed(const Model& model, std::string_view condition);
// As it is recorded: "batch == 1", or "1 <= seq <= 4096".
std::string BoundAsCondition(std::string_view name, Interval sizes);
// For a dim that no input has. It is OK if that was pinned within `sizes`, a FailedPrecondition if to another
// size, and else `not_found`.
absl::Status CheckPinnedEarlier(const Model& model, std::string_view name, Interval sizes,
                                absl::Status not_found);
// Whether the first axes were pinned to 1 only on the way to --dynamic-batch, so that they are now to stay
// open.
bool WasBatched(const Model& model, const Settings& settings);
void LeaveFirstAxesOpen(std::vector<StatedShape>& shapes);

}  // namespace onnxfold
