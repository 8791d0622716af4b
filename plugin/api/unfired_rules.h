// Why each of the user's rules that made no edit made none.
#pragma once

#include <vector>

#include "onnxfold/report.h"
#include "passes/patterns/form.h"
#include "passes/pipeline/run_log.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {

std::vector<Report::UnfiredRule> UnfiredRules(patterns::Forms forms, const Settings& settings,
                                              const RunLog& log);

}  // namespace onnxfold
