#include "passes/rules/layout/region.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "passes/edit/match.h"

namespace onnxfold {

std::span<Value* const> DataInputsOf(const Node& node) {
  return node.Has(kOneOperand) && !node.inputs().empty() ? node.inputs().first(1) : node.inputs();
}

void Region::Take(Node& node) {
  nodes_.push_back(&node);
  for (Value* input : DataInputsOf(node)) {
    auto leaf = std::ranges::find(leaves_, input, &Leaf::value);
    if (leaf == leaves_.end()) leaf = leaves_.insert(leaf, {.value = input});
    leaf->dies = ++leaf->uses == input->uses.size() && !input->pinned && input->graph == graph_;
  }
}

bool Region::Grow(absl::FunctionRef<bool(const Node&)> admits) {
  constexpr size_t kMostNodes = 12;
  if (nodes_.size() == kMostNodes) return false;
  for (auto leaf = leaves_.begin(); leaf != leaves_.end(); ++leaf) {
    Node* producer = leaf->dies ? AnyProducerOf(leaf->value) : nullptr;
    if (producer == nullptr || !admits(*producer)) continue;
    leaves_.erase(leaf);
    Take(*producer);
    return true;
  }
  return false;
}

Value* Region::Rebuild(std::span<Value* const> values, Emitter emit) const {
  absl::flat_hash_map<const Value*, Value*> rebuilt;
  for (size_t i = 0; i < leaves_.size(); ++i) rebuilt[leaves_[i].value] = values[i];
  for (size_t i = nodes_.size(); i-- > 0;) {
    const Node& node = *nodes_[i];
    std::vector<Value*> operands(node.inputs().begin(), node.inputs().end());
    for (size_t k = 0; k < DataInputsOf(node).size(); ++k) operands[k] = rebuilt[operands[k]];
    rebuilt[node.output()] = emit(node, operands);
  }
  return rebuilt[nodes_.front()->output()];
}

}  // namespace onnxfold
