// Options::inspect: describes a model as it was read, with what a run has proven of it.
#pragma once

#include <string_view>

#include "ir/model.h"
#include "onnxfold/report.h"
#include "plugin/api/census.h"

namespace onnxfold {

// Before the run, which changes the model.
Report::Inspection BeginInspection(const Model& model, const Census& census, std::string_view file);
// After it, when the report has its ports and its unknown ops.
void FinishInspection(const Model& model, Report& report);

}  // namespace onnxfold
