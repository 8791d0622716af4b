#include "passes/commit/target.h"

#include <algorithm>

#include "ir/model.h"
#include "ir/text.h"
#include "kernels/op/signature.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {

int64_t TargetOpset(const Settings& settings) {
  return settings.opset == kInt64Max ? kNewestOpset : settings.opset;
}

bool NamesOp(std::span<const std::string> names, const OpType& op) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    return name == op.name || (!op.domain.empty() && name == Cat(op.domain, "::", op.name));
  });
}

bool IsAvoided(const Settings& settings, const OpType& op) {
  if (NamesOp(settings.avoid_ops, op) || NamesOp(settings.lower, op)) return true;
  const int64_t target = TargetOpset(settings);
  if (target == 0 || target == op.version || !op.domain.empty() || op.function != nullptr) return false;
  const auto has_it = [&](int64_t opset) { return FindSignature({}, op.name, opset) != nullptr; };
  return !has_it(target) && (has_it(op.version) || has_it(kNewestOpset));
}

}  // namespace onnxfold
