// Finds the few of many rules that may fit a node, at a cost that does not depend on the others.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "passes/patterns/form.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold::patterns {

// A pattern's *marks* are the paths of ops from its root, each perhaps with a constant or an attribute at
// its end. A node that the pattern fits has them all, so a rule is filed under its rarest one.
class FormIndex final : public RuleFinder {
 public:
  // `rules[i]` is rule `first + i` of the pipeline.
  FormIndex(std::vector<Forms> rules, size_t first);

  void Find(const Node& node, bool by_root_alone, std::vector<size_t>& rules) const override;
  void FindInnerNodes(const Node& root, std::vector<const Node*>& inner) const override;

 private:
  struct Entry {
    std::vector<size_t> rules;
    std::vector<size_t> rooted;  // For a path of one op: all that start there.
    bool has_constants = false;
    bool has_attributes = false;
  };

  void CollectMarks(const Form& form, const Term& term, uint64_t path, int depth,
                    std::vector<uint64_t>& marks);
  const Entry* Look(uint64_t mark, std::vector<size_t>& rules) const;
  void Walk(const Node& node, uint64_t path, std::vector<size_t>& rules) const;

  std::vector<Forms> rules_;
  size_t first_;
  absl::flat_hash_map<uint64_t, Entry> entries_;
};

}  // namespace onnxfold::patterns
