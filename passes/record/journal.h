// The record of a run's edits: which rule removed, added or changed which node. The rewriter writes to one
// only if Settings::journal is set.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/model.h"
#include "passes/commit/edit.h"

namespace onnxfold {

class Journal {
 public:
  static constexpr int kNone = -1;

  // A node's id is its index among these. The original's come first, in its order.
  struct KnownNode {
    const Node* node;
    const OpType* op;
    std::string_view name;  // In the original, or else the last that it had.
    bool is_original = false;
    bool is_gone = false;
    const Attribute* attributes = nullptr;
    int last_entry = kNone;  // That added or changed it.
    int cause = kNone;       // The last entry that took a use from it.
  };

  struct Entry {
    std::string_view rule;
    bool rounds = false;
    bool gives_constant = false;
    int heir = kNone;  // A node that was there already, and that took over the uses.
    std::vector<int> removed;
    std::vector<int> added;
    std::vector<int> changed;
  };

  explicit Journal(const Model& model);

  // Each is told of what `step` is about to do. They add to one entry until EndEntry.
  void Apply(std::string_view step, const Edit& edit);
  void Touch(std::string_view step, const Node& node);
  void Erase(std::string_view step, const Node& node);
  void EndEntry() { open_ = kNone; }
  // Puts down to `pass` what it did past the rewriter.
  void EndPass(std::string_view pass, const Model& model);

  int IdOf(const Node* node) const;
  const std::vector<KnownNode>& nodes() const { return nodes_; }
  // Those that touched a node, in order of time.
  std::vector<Entry> Entries() const;
  // What was last known of it: an erased node's results forget their contents.
  const Fact& FactOf(const Value& value) const;

 private:
  int Enrol(const Node& node);
  int OpenEntry(std::string_view step);
  void Note(std::string_view step, const Node& node);
  void Blame(const Node* node, int entry);
  void Remove(const Node& node, int entry);

  std::vector<KnownNode> nodes_;
  absl::flat_hash_map<const Node*, int> ids_;
  absl::flat_hash_map<const Value*, Fact> last_facts_;
  std::vector<Entry> entries_;
  int open_ = kNone;
};

// A report shows the contents of tensors up to this size.
inline constexpr int64_t kMostShownElements = 16;

}  // namespace onnxfold
