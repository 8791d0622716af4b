#include "kernels/op/registry.h"

namespace onnxfold {

bool Registry::Add(std::string_view name, Kernel kernel, const OpSpec& spec) {
  auto& versions = by_name_[{spec.domain, name}];
  OpDef definition = {spec, name, std::move(kernel)};
  for (const OpDef* other : versions) {
    if (other->until < spec.since || spec.until < other->since) continue;
    // A plugin may replace a vendor's op. It has no flags for the traits that guard the op's neighbours.
    if (!definition.Has(kFromPlugin) || spec.domain.empty()) return false;
    definition.traits |= other->traits & (kStep | kStepsInSettings | kQuantizes | kDequantizes);
  }
  versions.insert(versions.begin(), &definitions_.emplace_back(std::move(definition)));
  return true;
}

const OpDef* Registry::Find(const OpType& op) const {
  constexpr int64_t kOldestOpset = 7;
  // Not has had one definition since opset 1, so a model may import that opset for it.
  const bool too_old = op.domain.empty() && op.version < kOldestOpset && op.name != "Not";
  if (op.function != nullptr || too_old) return nullptr;
  const auto versions = by_name_.find({op.domain, op.name});
  if (versions == by_name_.end()) return nullptr;
  for (const OpDef* definition : versions->second) {
    if (definition->since <= op.version && op.version <= definition->until) return definition;
  }
  return nullptr;
}

void RegisterBuiltinOps(Registry& registry) {
  RegisterControlOps(registry);
  RegisterMovementOps(registry);
  RegisterNnOps(registry);
  RegisterNumericOps(registry);
}

}  // namespace onnxfold
