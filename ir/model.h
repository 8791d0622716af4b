// A whole model, and the owner of everything in it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "ir/arena.h"
#include "ir/expr_pool.h"
#include "ir/graph.h"
#include "ir/stock.h"

namespace onnxfold {

// The newest versions that ONNX 1.24 defines.
inline constexpr int64_t kNewestIrVersion = 14;
inline constexpr int64_t kNewestOpset = 29;

struct Function {
  std::string_view domain;
  std::string_view name;
  std::string_view overload;
  std::vector<Opset> opsets;
  std::vector<std::string_view> attribute_names;
  std::span<const Attribute> attribute_defaults;
  Graph* body = nullptr;
  std::string_view extra;
};

struct MetadataEntry {
  std::string_view key;
  std::string_view value;
  std::string_view extra;
};

class Model {
 public:
  Model();

  // A graph that shares the opsets of `function`, or the model's.
  Graph* NewGraph(Function* function = nullptr);
  // In no graph until it is inserted.
  Node* NewNode(const OpType* op);
  Value* NewValue(Graph* graph, std::string_view name);
  // Also lists it among the graph's initializers.
  Value* NewConstant(Graph* graph, std::string_view name, Tensor tensor);
  // The operator of that name for nodes of `graph`.
  const OpType* Op(const Graph& graph, std::string_view name, std::string_view domain = {},
                   std::string_view overload = {});
  // One of ONNX's own, as that opset defines it, whatever a graph imports.
  const OpType* OpAt(std::string_view name, int64_t version) { return Intern({"", name, ""}, version); }
  size_t op_count() const { return ops_.size(); }
  // Gives each operator its traits, now and when more are made.
  void DescribeOps(std::function<uint32_t(const OpType&)> traits_of);
  // The traits that any of its operators has.
  uint32_t all_traits() const { return all_traits_; }

  // Lists a function, whose name, domain and overload are set, and binds its calls to it.
  void AddFunction(Function* function);
  // The main graph, and then each function's body.
  std::vector<Graph*> RootGraphs() const;

  Arena arena;
  ExprPool exprs;
  std::vector<std::shared_ptr<const MappedFile>> files;  // Which names and attributes point into.

  int64_t ir_version = 0;
  std::vector<Opset> opsets;
  std::vector<MetadataEntry> metadata;
  std::vector<Function*> functions;
  Graph* graph = nullptr;
  std::string_view extra;

  // Found while loading.
  int64_t constant_nodes = 0;  // Constant nodes that became values with the role kConstant.
  bool had_external_data = false;
  bool has_training_info = false;  // It is in `extra`, unread.
  std::vector<std::string> warnings;

 private:
  using FunctionKey = std::tuple<std::string_view, std::string_view, std::string_view>;

  // Most ops have no domain and no overload, and an empty text is not hashed.
  struct KeyHash {
    size_t operator()(const FunctionKey& key) const;
  };

  const OpType* Intern(const FunctionKey& name, int64_t version);

  Stock<Graph> graphs_{arena};
  Stock<Node> nodes_{arena};
  Stock<Value> values_{arena};
  absl::flat_hash_map<FunctionKey, Function*> functions_by_name_;
  absl::flat_hash_map<FunctionKey, std::vector<OpType*>, KeyHash> ops_by_name_;
  std::vector<OpType*> ops_;
  std::function<uint32_t(const OpType&)> traits_of_;
  uint32_t all_traits_ = 0;
};

}  // namespace onnxfold
