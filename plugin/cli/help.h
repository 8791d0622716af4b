// The text of --help.
#pragma once

#include <string>
#include <vector>

#include "plugin/cli/flags.h"

namespace onnxfold::cli {

std::string HelpText(const std::vector<Flag>& flags);

}  // namespace onnxfold::cli
