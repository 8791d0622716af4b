// All that an edit must satisfy, whichever rule, pass or plugin proposes it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/evaluation/evaluator.h"
#include "passes/commit/edit.h"
#include "passes/commit/growth.h"
#include "passes/commit/steps.h"
#include "passes/commit/target.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {

// What the checks know of a run.
struct CommitContext {
  Evaluator& evaluator;
  const Settings& settings;
  StepSensitivity steps;
  GrowthLedger growth;
};

// Why an edit must be declined, or nothing.
using Objection = std::optional<std::string>;

struct EditCheck {
  std::string_view name;
  Objection (*run)(CommitContext&, const Edit&);
  uint8_t waiver = 0;
};

// An edit that fails one of these is a fault of its author, and not a matter of policy.
inline constexpr std::string_view kOrderCheck = "order";
inline constexpr std::string_view kShapeCheck = "shape";

std::vector<EditCheck> StandardChecks();

// Why the node's opset has no such op, or none with these attributes and types.
Objection OpsetFault(Evaluator& evaluator, const Node& node);

}  // namespace onnxfold
