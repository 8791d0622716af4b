// Finds the options that --target stands for.
#pragma once

#include <string>

#include "plugin/options/option_set.h"

namespace onnxfold {

Result<OptionSet> LoadTarget(const std::string& target);

}  // namespace onnxfold
