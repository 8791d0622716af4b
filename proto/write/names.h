// The names that values and nodes get in a file.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/arena.h"
#include "ir/graph.h"
#include "ir/text.h"

namespace onnxfold {

// Makes names by counting up from a stem, and none twice.
class NameMaker {
 public:
  std::string_view Fresh(std::string_view stem, absl::FunctionRef<bool(std::string_view)> is_taken);

 private:
  Arena arena_;
  absl::flat_hash_map<std::string_view, int64_t> counts_;
};

// For a main graph or a function's body, with all of its subgraphs. No value has the name of
// another in its graph or in one around it.
class ValueNames {
 public:
  explicit ValueNames(const Graph& root);

  // Empty for null, which is an omitted input or output.
  std::string_view operator[](const Value* value) const {
    if (value == nullptr) return {};
    const auto found = renamed_.find(value);
    return found == renamed_.end() ? value->name : found->second;
  }

 private:
  void ClaimAll(const Graph& graph);
  // Whether the value gets its name.
  bool Claim(const Value& value, const Graph& graph);
  bool Holds(const Value& value) const;

  absl::flat_hash_map<std::string_view, std::pair<const Value*, const Graph*>, TextHash> last_claim_;
  std::vector<const Value*> waiting_;
  absl::flat_hash_map<const Value*, std::string_view> renamed_;
  NameMaker maker_;
};

// For one graph. ONNX Runtime refuses two nodes of one name, so the later one is renamed.
class NodeNames {
 public:
  explicit NodeNames(const Graph& graph);

  std::string_view operator[](const Node* node) const {
    const auto found = renamed_.find(node);
    return found == renamed_.end() ? node->name : found->second;
  }

 private:
  absl::flat_hash_map<const Node*, std::string_view> renamed_;
  NameMaker maker_;
};

}  // namespace onnxfold
