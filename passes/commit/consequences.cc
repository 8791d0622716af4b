#include "passes/commit/consequences.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace onnxfold {
namespace {

// The drafts and the fresh constants that the edit comes to use.
void FindAdded(Edit& edit) {
  absl::InlinedVector<Value*, 8> pending;
  for (const Edit::Replacement& replacement : edit.replaced) pending.push_back(replacement.value);
  for (const Edit::Change& change : edit.changed) {
    pending.insert(pending.end(), change.node->inputs().begin(), change.node->inputs().end());
  }
  // The flags are off for a moment, to mark what has been seen.
  while (!pending.empty()) {
    Value* value = pending.back();
    pending.pop_back();
    if (value == nullptr) continue;
    if (std::exchange(value->fresh, false)) edit.new_constants.push_back(value);
    Node* producer = value->producer;
    if (producer == nullptr || !std::exchange(producer->draft, false)) continue;
    edit.added.push_back(producer);
    pending.insert(pending.end(), producer->inputs().begin(), producer->inputs().end());
  }
  for (Node* node : edit.added) node->draft = true;
  for (Value* constant : edit.new_constants) constant->fresh = true;
  std::ranges::reverse(edit.added);
}

class Removals {
 public:
  explicit Removals(Edit& edit) : edit_(edit) {}

  void Find() {
    for (const auto& [old, value] : edit_.replaced) {
      left_[value] = kStays;
      left_[old] = 0;
    }
    for (const Edit::Replacement& replacement : edit_.replaced) Free(replacement.old);
    for (const Edit::Change& change : edit_.changed) {
      for (Value* input : change.inputs) {
        if (input != nullptr && input->uses.empty() && left_.try_emplace(input, 0).second) Free(input);
      }
    }
    for (size_t i = 0; i < edit_.removed.size(); ++i) {
      for (Value* input : edit_.removed[i]->inputs()) {
        if (input != nullptr && --left_.try_emplace(input, std::ssize(input->uses)).first->second == 0)
          Free(input);
      }
    }
  }

 private:
  static constexpr int64_t kStays = kInt64Max;

  bool IsUnused(const Value* value) const {
    if (value == nullptr) return true;
    const auto found = left_.find(value);
    return !value->pinned && (found != left_.end() ? found->second <= 0 : value->uses.empty());
  }

  void Free(Value* value) {
    if (value->pinned) return;
    if (value->is_constant()) edit_.freed_constants.push_back(value);
    Node* node = value->producer;
    if (node == nullptr || node->pinned) return;
    if (node->outputs().size() == 1) return edit_.removed.push_back(node);
    if (!split_nodes_.contains(node) &&
        std::ranges::all_of(node->outputs(), [&](auto v) { return IsUnused(v); })) {
      split_nodes_.insert(node);
      edit_.removed.push_back(node);
    }
  }

  Edit& edit_;
  absl::flat_hash_map<const Value*, int64_t> left_;  // The uses that the edit leaves it.
  absl::flat_hash_set<const Node*> split_nodes_;     // Removed, with several outputs.
};

bool HasNotes(const Node* node) { return !node->extra.empty() || !node->ancestors.empty(); }

}  // namespace

void FindConsequences(Edit& edit) {
  FindAdded(edit);
  Removals(edit).Find();
}

void InheritNotes(const Edit& edit, Arena& arena) {
  constexpr size_t kMostAncestors = 16;
  if (edit.added.empty() && edit.changed.empty()) return;
  absl::InlinedVector<const Node*, kMostAncestors> orphans;
  for (const Node* old : edit.removed) {
    if (orphans.size() == kMostAncestors) break;
    const auto continues = [&](const Node* node) {
      return node->extra.data() == old->extra.data() && node->ancestors.data() == old->ancestors.data();
    };
    // Shape arithmetic that a node no longer needs was no part of what that node does.
    const bool is_operand_work = edit.added.empty() && !old->outputs().empty() && old->output() != nullptr &&
                                 !old->output()->fact.elements.empty();
    if (HasNotes(old) && !is_operand_work && std::ranges::none_of(edit.added, continues))
      orphans.push_back(old);
  }
  if (orphans.empty()) return;
  // One node takes them all, so that the file does not grow. Any other that has no notes takes the root's.
  Node& heir = edit.added.empty() ? *edit.changed.front().node : *edit.added.back();
  const std::span<const Node* const> all = arena.SaveArray<const Node*>(orphans);
  for (Node* node : edit.added) {
    if (node != &heir && !HasNotes(node)) node->ancestors = all.first(1);
  }
  if (heir.ancestors.empty()) {
    heir.ancestors = all;
  } else {
    orphans.insert(orphans.begin(), heir.ancestors.begin(), heir.ancestors.end());
    orphans.resize(std::min(orphans.size(), kMostAncestors));
    heir.ancestors = arena.SaveArray<const Node*>(orphans);
  }
}

}  // namespace onnxfold
