// Which rules led to each node. An endless line of edits is how rules that undo each other show.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/graph.h"

namespace onnxfold {

class Lineage {
 public:
  // `rule` has edited `root`, and added those nodes. Returns how many edits in a row have led to them.
  int64_t Extend(std::string_view rule, const Node& root, std::span<const Node* const> added);
  // The rules of the latest edits of that line, sorted.
  std::vector<std::string_view> LatestRules() const;

 private:
  struct Link {
    std::string_view rule;
    size_t parent = 0;
    int64_t length = 0;
  };

  std::vector<Link> links_;
  absl::flat_hash_map<const Node*, size_t> link_of_;
};

}  // namespace onnxfold
