// What a result holds under, beyond the model's own declarations.
#pragma once

#include <string>

#include "ir/model.h"
#include "passes/pipeline/run_log.h"

namespace onnxfold {

// In the report and in the model's metadata, once. An earlier run's assumptions still bind the model, so they
// stay.
void RecordAssumption(Model& model, RunLog& log, const std::string& assumption);

}  // namespace onnxfold
