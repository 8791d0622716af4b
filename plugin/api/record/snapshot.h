// A model's graphs at one moment, in the form that web/report/recording.ts reads.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/model.h"
#include "passes/record/journal.h"
#include "plugin/api/record/json_writer.h"

namespace onnxfold {

class ValueNames;

// "Conv", or "com.vendor::Op".
std::string FullOpName(const OpType& op);

class Snapshot {
 public:
  // Names are those that the model would have in a file. It must outlive this.
  Snapshot(const Model& model, const Journal& journal);

  // Of a node that it holds.
  std::string_view NameOfNode(int id) const { return node_names_.at(id); }
  // Shapes are read here, since those of the original are known only after the run.
  void Write(JsonWriter& json) const;

 private:
  struct NamedValue {
    const Value* value;
    std::string name;
    bool is_stored;
  };

  void AddGraph(const Graph& graph, const ValueNames& names, std::string_view label);
  void AddNode(const Node& node, int graph, std::string_view name, const ValueNames& names);
  std::vector<int> IndicesOf(std::span<Value* const> values, const ValueNames& names);

  const Journal& journal_;
  std::vector<NamedValue> values_;
  absl::flat_hash_map<const Value*, int> indices_;
  absl::flat_hash_map<int, std::string> node_names_;
  int graph_count_ = 0;
  JsonWriter graphs_;
  JsonWriter nodes_;
};

}  // namespace onnxfold
