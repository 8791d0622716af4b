// From the caller's options to the pipeline and the settings of one run.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "onnxfold/onnxfold.h"
#include "passes/pipeline/pipeline.h"
#include "passes/pipeline/settings.h"
#include "plugin/abi/plugin_set.h"
#include "plugin/rules/rule_set.h"

namespace onnxfold {

class RunSetup {
 public:
  static Result<std::unique_ptr<RunSetup>> For(Options options);
  explicit RunSetup(Options settled);

  const Options options;  // With those of the target.
  RuleSet rules;
  Pipeline pipeline = Pipeline::Standard();
  Settings settings;
  PluginSet plugins;
  std::vector<std::string> plugin_names;

 private:
  absl::Status Install();
};

}  // namespace onnxfold
