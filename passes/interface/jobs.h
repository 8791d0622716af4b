// A run of the pipeline with the jobs around it: cutting the front off before, and checking and renaming
// after.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "passes/interface/rename.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {

struct LoadedModel {
  std::unique_ptr<Model> model;
  std::unique_ptr<Schemas> schemas;
};
// Gives the model once more as it was, for a run that only answers a question.
using Reload = absl::FunctionRef<absl::StatusOr<LoadedModel>()>;

struct RemovedInput {
  const Value* input;  // Its declaration has the dims that were pinned.
  std::string_view name;
  std::string value;  // As --input-value gave it, or empty.
};

struct JobLog {
  RunLog run;
  std::vector<RemovedInput> removed_inputs;
  OriginalNames original_names;
  std::vector<std::string> requirements;  // With --inspect.
  std::vector<std::string> unmet;         // With --check, in place of a FailedPrecondition.
};

// Pins that make a node invalid are an InvalidArgument error, and --require-static gives a
// FailedPrecondition.
absl::StatusOr<JobLog> RunJobs(const Pipeline& pipeline, Model& model, Settings settings, Schemas* schemas,
                               Reload reload);

}  // namespace onnxfold
