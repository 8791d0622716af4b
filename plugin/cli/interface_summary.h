// What a model looks like from outside, as text for a terminal or as Markdown.
#pragma once

#include <string>
#include <vector>

#include "onnxfold/report.h"

namespace onnxfold::cli {

// The inputs and outputs, before and after.
std::string PortTable(const Report& report, bool colour);
std::string PortMarkdown(const Report& report);
// A line for each op that hides shapes, which says how to describe it.
std::string HiddenShapeLines(const std::vector<Report::UnknownOp>& ops);

// One inspected model, or the differences of two.
std::string InspectionText(const Report& report, bool colour);
std::string InspectionMarkdown(const Report& report);

}  // namespace onnxfold::cli
