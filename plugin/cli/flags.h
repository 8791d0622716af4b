// Reads a command line against a list of flags. Only this file's source compiles CLI11, which is slow.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxfold/result.h"

namespace onnxfold::cli {

struct Flag {
  std::string_view names;        // "-q,--quiet"
  std::string_view placeholder;  // Empty for a switch.
  std::string_view help;
  std::string_view heading;  // Empty keeps it out of the help.
  // Sees each value in order. A switch that is given has one, "true" or "false".
  std::function<Status(const std::string&)> take;
};

// Returns the arguments that are not flags.
Result<std::vector<std::string>> ReadFlags(const std::vector<Flag>& flags,
                                           const std::vector<std::string>& arguments);

std::string DescribeFlags(const std::vector<Flag>& flags);

}  // namespace onnxfold::cli
