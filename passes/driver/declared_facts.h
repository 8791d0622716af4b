// What a file says about the output of an op that nothing else describes.
#pragma once

#include "ir/model.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {

// A dim that is named as one of the model's inputs is that input's. Any other name is Unknown.
Fact DeclaredFact(const Value& value, const Model& model, const Settings& settings);

}  // namespace onnxfold
