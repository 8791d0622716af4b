#include "passes/opsets/steps/steps.h"

#include <algorithm>

namespace onnxfold::opsets {

bool IsAmong(std::string_view op, std::string_view ops) {
  while (!ops.empty()) {
    const std::string_view first = ops.substr(0, ops.find(' '));
    if (first == op) return true;
    ops.remove_prefix(std::min(first.size() + 1, ops.size()));
  }
  return false;
}

StepFunction FindStep(std::string_view op, int64_t from, int64_t to) {
  for (const auto table :
       {OperandChanges, AxisChanges, NumberChanges, LayerChanges, ResizeChanges, LegacyChanges}) {
    for (const OpChange& change : table()) {
      const StepFunction step = to > from ? change.up : change.down;
      if (change.opset == std::max(from, to) && step != nullptr && IsAmong(op, change.ops)) return step;
    }
  }
  return nullptr;
}

}  // namespace onnxfold::opsets
