// What the command says of the user's rules.
#pragma once

#include <string>
#include <vector>

#include "onnxfold/onnxfold.h"

namespace onnxfold::cli {

std::string VerdictList(const std::vector<RuleVerdict>& verdicts);
// Empty if every rule fired.
std::string UnfiredRuleList(const Report& report);

}  // namespace onnxfold::cli
