// Reads a command line against a list of flags. Only this file's source compiles CLI11, which is slow.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxfold/result.h"
#include "plugin/options/option_set.h"

namespace onnxfold::cli {

// Sees each value of a flag in order. A switch that is given has one, "true" or "false".
using Take = std::function<Status(const std::string&)>;

Take Into(bool& target);
Take Into(std::vector<std::string>& target);
Take Into(std::optional<double>& tolerance);
Take Into(OptionSet& options, const OptionField& field);

struct Flag {
  std::string_view names;        // "-q,--quiet"
  std::string_view placeholder;  // Empty for a switch.
  std::string_view help;
  std::string_view heading;  // Empty keeps it out of the help.
  Take take;
};

// Returns the arguments that are not flags.
Result<std::vector<std::string>> ReadFlags(const std::vector<Flag>& flags,
                                           const std::vector<std::string>& arguments);

std::string DescribeFlags(const std::vector<Flag>& flags);

}  // namespace onnxfold::cli
