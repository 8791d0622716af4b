// From the caller's options to the pipeline and the settings of one run.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "onnxfold/onnxfold.h"
#include "passes/pipeline/pipeline.h"
#include "plugin/abi/plugin_set.h"

namespace onnxfold {

class RunSetup {
 public:
  static absl::StatusOr<std::unique_ptr<RunSetup>> For(const Options& options);
  explicit RunSetup(const Options& options);

  Pipeline pipeline = Pipeline::Standard();
  Settings settings;
  PluginSet plugins;
  std::vector<std::string> plugin_names;

 private:
  absl::Status InstallPlugins(const Options& options);
};

}  // namespace onnxfold
