// From the caller's options to the pipeline and the settings of one run.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "onnxfold/onnxfold.h"
#include "passes/pipeline.h"

namespace onnxfold {

class RunSetup {
 public:
  static absl::StatusOr<std::unique_ptr<RunSetup>> For(const Options& options);

  Pipeline pipeline = Pipeline::Standard();
  Settings settings;
};

}  // namespace onnxfold
