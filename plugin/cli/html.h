// A report as one HTML page. Its tables need no script: the one from web/report/ adds the changes and graphs.
#pragma once

#include <string>
#include <string_view>

#include "onnxfold/report.h"

namespace onnxfold::cli {

// The graphs need Options::record_edits.
std::string ToHtml(const Report& report, std::string_view title);

}  // namespace onnxfold::cli
