// The HTML report's style sheet and script, which the build puts into the library.
#pragma once

#include <string_view>

namespace onnxfold {

extern const std::string_view kReportStyle;
// Empty in a build without esbuild or dagre.
extern const std::string_view kReportScript;

}  // namespace onnxfold
