#include "passes/driver/constant_pool.h"

namespace onnxfold {

Value* ConstantPool::Find(const Graph& graph, const Tensor& tensor, size_t hash) const {
  for (const Graph* scope = &graph; scope != nullptr; scope = scope->parent()) {
    const auto bucket = constants_.find({scope, hash});
    if (bucket == constants_.end()) continue;
    for (Value* candidate : bucket->second) {
      if (candidate->graph == scope && candidate->fact.constant.Equals(tensor)) return candidate;
    }
  }
  return nullptr;
}

void ConstantPool::Add(Value* constant, size_t hash) {
  // Many weights that differ only where the hash does not look must not all be compared in pairs.
  constexpr size_t kMostAlike = 8;
  constant->pooled = true;
  auto& bucket = constants_[{constant->graph, hash}];
  if (bucket.size() < kMostAlike) bucket.push_back(constant);
}

}  // namespace onnxfold
