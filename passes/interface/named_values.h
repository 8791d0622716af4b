// The inputs, outputs and values of the main graph that a flag names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/graph.h"
#include "passes/interface/name_list.h"

namespace onnxfold {

struct NamedValue {
  GraphOutput label;
  Value* value;
};

// Its inputs, its initializers and its nodes' results, without those of subgraphs.
void ForEachOwnValue(const Graph& graph, absl::FunctionRef<void(Value&)> visit);

class InputFinder {
 public:
  explicit InputFinder(const Graph& graph);

  const NameList& names() const { return names_; }
  // An input that has a default is found by its full name alone.
  absl::StatusOr<std::vector<Value*>> Find(std::string_view typed) const;
  bool Has(std::string_view name) const { return all_.contains(name); }
  // The only input without a default.
  absl::StatusOr<std::vector<Value*>> Only(std::string_view expected) const;

 private:
  NameList names_{"input"};
  std::vector<Value*> fed_;
  absl::flat_hash_map<std::string_view, Value*> all_;
};

// Each name is a value's, or else a node's, for its results. Wildcards match the graph's outputs, or else any
// value.
absl::StatusOr<std::vector<NamedValue>> FindValues(const Graph& graph, std::string_view flag,
                                                   const std::vector<std::string>& names);

}  // namespace onnxfold
