// Finds the options that --target stands for.
#pragma once

#include <string>

#include "plugin/options/option_set.h"

namespace onnxfold {

// A built-in target's name, or else a path.
Result<OptionSet> LoadTarget(const std::string& target);
// Each built-in target's name, and then its file, with the reasons.
std::string ListTargets();

}  // namespace onnxfold
