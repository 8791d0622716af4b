// Graphs, nodes and values, with use lists. The model owns them all, and frees none before its end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "ir/attribute.h"
#include "ir/fact.h"
#include "ir/traits.h"

namespace onnxfold {

class Node;
struct Function;

struct Opset {
  std::string_view domain;  // As the file spells it.
  int64_t version = 0;
  std::string_view extra;
};

// An operator as one graph's opsets define it. The model makes each once.
struct OpType {
  std::string_view domain;  // Empty for ONNX's own, however the file spells it.
  std::string_view name;
  std::string_view overload;
  int64_t version = 0;           // Of the domain's import, or 0 without one.
  int index = 0;                 // Dense, for tables on the side.
  Function* function = nullptr;  // The local function that defines it.
  uint32_t traits = 0;           // Of its kernel, while a driver runs.
};

inline constexpr OpType kSinkOp = {.domain = "onnxfold", .name = "Outputs", .index = -1};

struct DeclaredDim {
  enum Form : uint8_t { kAnonymous, kNumber, kName };
  Form form = kAnonymous;
  int64_t number = 0;
  std::string_view name;
  std::string_view extra;
};

// A type as a file states it: a promise on inputs, and a hint anywhere else. It is plain data.
struct DeclaredType {
  ValueKind kind = ValueKind::kUnknown;
  // Of the tensor, or of the tensors directly in a sequence or an optional.
  DType dtype = DType::kUndefined;
  bool ranked = false;
  std::span<const DeclaredDim> dims;
  // The whole TypeProto as it was read. While it is there, it is written in place of the fields above.
  std::string_view encoded;
  std::string_view type_extra;  // Of the TypeProto.
  std::string_view extra;       // Of the ValueInfoProto.
};

struct Use {
  Node* node;
  uint32_t index;
};

enum class ValueRole : uint8_t {
  kResult,     // Of `producer`.
  kInput,      // Of its graph.
  kDefaulted,  // An input with an initializer, `stored`, that a caller may override.
  kConstant,   // An initializer or a Constant node, whose tensor is `fact.constant`.
  kSparse,     // A sparse initializer.
};

// A value means the same tensor for all of its life: a rewrite makes new values, and moves uses.
struct Value {
  bool is_constant() const { return role == ValueRole::kConstant; }

  std::string_view name;  // A wish, which may be empty: the writer makes names unique.
  Graph* graph = nullptr;
  Node* producer = nullptr;
  ValueRole role = ValueRole::kResult;
  bool is_new = false;  // Not from the file, so its name gives way to one that is.
  bool pinned = false;  // It must survive, under its name.
  bool pooled = false;  // A constant that has been compared with the others.
  bool fresh = false;   // A constant that no committed edit has used since the rewriter handed it out.
  // In no order. Nodes of subgraphs are here too, and so are graph outputs, as uses by the sink.
  absl::InlinedVector<Use, 2> uses;
  Fact fact;
  const DeclaredType* declared = nullptr;
  const StoredTensor* stored = nullptr;  // An initializer as it was read.
  const SparseTensor* sparse = nullptr;
};

class Node {
 public:
  // Whether it is that operator of ONNX's own domain.
  bool Is(std::string_view op_name) const {
    return op->name == op_name && op->domain.empty() && op->function == nullptr;
  }
  // Whether its op has any of these traits.
  bool Has(uint32_t traits) const { return (op->traits & traits) != 0; }
  bool is_sink() const { return op == &kSinkOp; }
  bool is_erased() const { return erased_; }
  Graph* graph() const { return graph_; }
  Node* next() const { return next_; }
  Node* previous() const { return previous_; }
  // For nodes of one graph.
  bool IsBefore(const Node& other) const { return order_ < other.order_; }

  // An omitted input or output is null, and so is one past the end.
  std::span<Value* const> inputs() const { return inputs_; }
  std::span<Value* const> outputs() const { return outputs_; }
  Value* input(size_t i) const { return i < inputs_.size() ? inputs_[i] : nullptr; }
  Value* output(size_t i = 0) const { return i < outputs_.size() ? outputs_[i] : nullptr; }
  const Attribute* attribute(std::string_view key) const { return FindAttribute(attributes, key); }
  bool has_subgraphs() const {
    return std::ranges::any_of(attributes, [](const Attribute& each) { return !each.graphs.empty(); });
  }
  template <typename Visit>
  void ForEachSubgraph(const Visit& visit) const {
    for (const Attribute& each : attributes) {
      for (Graph* subgraph : each.graphs) visit(*subgraph);
    }
  }

  // These grow the list as needed.
  void SetInput(size_t i, Value* value);
  void SetOutput(size_t i, Value* value);
  void TruncateInputs(size_t count);
  void TruncateOutputs(size_t count);

  const OpType* op = nullptr;
  std::string_view name;
  std::span<const Attribute> attributes;
  std::string_view extra;
  // Erased nodes that it stands for. It is written with their doc strings and metadata.
  std::span<const Node* const> ancestors;
  uint32_t inferred_at = 0;  // The epoch of the facts about dims that its kernel last saw.
  bool pinned = false;       // No pass may change or remove it.

  // The driver's notes.
  bool dirty = true;            // It has to look at the node again.
  bool stale = true;            // The outputs' facts may be behind the inputs'.
  bool valid = false;           // The op is known, and nothing is known to be wrong with the node.
  bool checked = false;         // It is valid, and its kernel has seen the operands and checked the axes.
  bool invalid = false;         // Running it fails, or is undefined.
  bool draft = false;           // It was emitted for an edit that is not committed.
  bool fails = false;           // It is proven to fail whenever it runs.
  int8_t disputed_input = -1;   // ONNX's inference must not see that operand's value.
  bool disputed_shape = false;  // ONNX's inference gets its result wrong.
  bool only_late = false;       // It is dirty only for the rules that have just joined.
  bool repeatable = false;      // Equal inputs give equal outputs.

 private:
  friend class Graph;

  bool erased_ = false;
  Graph* graph_ = nullptr;
  Node* previous_ = nullptr;
  Node* next_ = nullptr;
  uint64_t order_ = 0;
  absl::InlinedVector<Value*, 3> inputs_;
  absl::InlinedVector<uint32_t, 4> use_positions_;  // Where each input lists this node, for removal in O(1).
  absl::InlinedVector<Value*, 1> outputs_;
};

// An output's name belongs to the graph, whichever value fills it.
struct GraphOutput {
  std::string_view name;
  const DeclaredType* declared = nullptr;
};

// Nodes are in topological order, and end with the sink, whose inputs are the graph's outputs. An
// erased node keeps its links, so a walk may go on from it.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Node* first() const { return first_; }
  Node* sink() { return &sink_; }
  const Node* sink() const { return &sink_; }
  std::span<Value* const> output_values() const { return sink_.inputs(); }
  void AddOutput(GraphOutput output, Value* value);

  // `node` is new or was unlinked. Its results and subgraphs come with it.
  void InsertBefore(Node* position, Node* node);
  void Append(Node* node) { InsertBefore(&sink_, node); }
  // Takes the node out of the order, to be inserted elsewhere.
  void Unlink(Node* node);
  // Unlinks the node and drops its uses, with those of its subgraphs.
  void Erase(Node* node);

  // Subgraphs come after the node that holds them. The sink is left out. `visit` may erase its node.
  void ForEachNode(absl::FunctionRef<void(Node&)> visit) const;
  // This graph, and then each one nested in it.
  void ForEachGraph(absl::FunctionRef<void(Graph&)> visit);
  Graph* parent() const { return owner == nullptr ? nullptr : owner->graph(); }
  int depth() const;
  // The imported version of a domain, or 0.
  int64_t OpsetVersion(std::string_view domain = {}) const;

  std::string_view name;
  Node* owner = nullptr;
  Function* function = nullptr;                // The function that it is the body of, or is nested in.
  const std::vector<Opset>* opsets = nullptr;  // The model's or that function's.
  std::vector<Value*> inputs;
  // The values with the roles kConstant, kDefaulted and kSparse, in the order of the file.
  std::vector<Value*> initializers;
  std::vector<GraphOutput> outputs;
  std::string_view extra;

 private:
  void MakeRoomBefore(Node* position);

  Node sink_;
  Node* first_ = &sink_;
};

// Whether `node` may read `value` where it stands.
bool IsVisibleAt(const Value& value, const Node& node);
// The node of `graph` that is `node` or holds it, or null.
Node* AncestorIn(const Graph& graph, Node* node);
bool IsGraphOutput(const Value& value);

}  // namespace onnxfold
