// A report as text for a terminal. Every piece of the model's text in it is escaped.
#pragma once

#include <string>
#include <vector>

#include "onnxfold/onnxfold.h"

namespace onnxfold::cli {

// Op types before and after, with the sizes and the time.
std::string OpTable(const Report& report, bool colour);
// That table, and then the inputs, the outputs and the unknown ops.
std::string RunSummary(const Report& report, bool colour);
// "1504 -> 480 nodes (-68%), ..." in one line.
std::string ChangeSummary(const Report& report);
std::string LeftoverSummary(const Report& report);
std::string MemorySummary(const Report::Memory& before, const Report::Memory& after);
// The runs, and each output's largest error.
std::string VerificationTable(const Report::Verification& verification);
std::string StepList(const std::vector<StepInfo>& steps);

}  // namespace onnxfold::cli
