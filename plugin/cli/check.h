// Runs --check on many models at once.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "onnxfold/onnxfold.h"
#include "plugin/api/checked_model.h"

namespace onnxfold::cli {

// Each folder gives way to the .onnx files under it, in the order of their names. Hidden folders are left
// out.
Result<std::vector<std::string>> FindModels(const std::vector<std::string>& paths);

// `show` sees each in order, as soon as it is there. It and `options.progress` run on the calling thread.
std::vector<CheckedModel> CheckModels(const std::vector<std::string>& files, Options options,
                                      const std::function<void(const CheckedModel&)>& show);

}  // namespace onnxfold::cli
