// A report as a summary for a pull request.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "onnxfold/report.h"
#include "plugin/api/checked_model.h"

namespace onnxfold::cli {

// `title` names the model. It and all of the model's text stand in code spans.
std::string ToMarkdown(const Report& report, std::string_view title);
std::string CheckToMarkdown(std::span<const CheckedModel> models);

}  // namespace onnxfold::cli
