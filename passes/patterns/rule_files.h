// Makes rules of the pipeline from forms.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "passes/patterns/form.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold::patterns {

// The tables of passes/rules/files/, in the order of the files' names.
std::span<const Forms> BuiltInFiles();
void AddBuiltInRules(Pipeline& pipeline);
// These are tried before the others. The forms must outlive the pipeline, and have names of their own.
void AddUserRules(Pipeline& pipeline, Forms forms);

}  // namespace onnxfold::patterns
