// A model's inputs and outputs, as a report lists them.
#pragma once

#include <string>
#include <vector>

#include "ir/model.h"
#include "onnxfold/report.h"
#include "passes/interface/jobs.h"

namespace onnxfold {

// As in "float[batch,?,3]". `dims` take the place of the type's own.
std::string TypeText(const DeclaredType* type, const std::vector<std::string>& dims);
std::vector<std::string> DimTexts(const DeclaredType* type);

// Lists them as they are before a run,
void ListPorts(const Graph& graph, Report& report);
// and adds what has become of them.
void UpdatePorts(const Graph& graph, const JobLog& log, Report& report);

}  // namespace onnxfold
