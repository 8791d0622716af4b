// The flags that onnxsim's command has and ours lacks. They stay out of --help.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugin/cli/arguments.h"
#include "plugin/cli/flags.h"
#include "plugin/cli/onnxsim.h"
#include "plugin/options/option_set.h"

namespace onnxfold::cli {

class OnnxsimFlags {
 public:
  // Both outlive this object.
  OnnxsimFlags(Request& request, OptionSet& options) : request_(request), options_(options) {}

  void AddTo(std::vector<Flag>& flags);
  // Once the flags are read, and it is known whether the run verifies.
  Status Settle();
  // What to print in place of a run, or nothing.
  std::string Listing() const;

 private:
  Request& request_;
  OptionSet& options_;
  OnnxsimOptions steps_;
  std::optional<double> rtol_;
  std::optional<double> atol_;
  bool mutable_initializer_ = false;
  bool list_default_ = false;
  bool list_other_ = false;
};

// onnxsim lets some flags take any number of values, or none. This gives each value a flag of its own.
std::vector<std::string> SpellOutOnnxsimLists(const std::vector<std::string>& arguments);

}  // namespace onnxfold::cli
