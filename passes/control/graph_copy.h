// Copies the nodes of a body, to inline a call or to run a round of a loop in the graph around it.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "passes/edit/rewriter.h"

namespace onnxfold::control {

// Makes one copy in front of `holder`, which is a function's call or the node that has the body.
class GraphCopier {
 public:
  // The copies' names start with `prefix`.
  GraphCopier(Rewriter& r, Node& holder, std::string prefix)
      : r_(r), model_(r.model()), holder_(holder), prefix_(std::move(prefix)) {}

  // The copies of the body's outputs. An input that is null or missing is omitted.
  std::vector<Value*> Run(const Graph& body, std::span<Value* const> inputs);
  // The copies that call a function.
  const std::vector<Node*>& calls() const { return calls_; }

 private:
  Value* CopyOf(Value* value) const;
  Value* CopyValue(const Value& value, Graph& target);
  Graph* CopySubgraph(const Graph& source);
  std::span<const Attribute> CopyAttributes(const Node& node);
  const OpType* ImportOp(const OpType& op);
  std::vector<Node*> CopyNodes(const Graph& source, Graph& target, Node* position);

  Rewriter& r_;
  Model& model_;
  Node& holder_;
  std::string prefix_;
  absl::flat_hash_map<const Value*, Value*> copies_;
  std::vector<Node*> calls_;
};

// Of a body, with those of the graphs in it.
int64_t CountNodes(const Graph& body);
// Whether copies of the body compute what its runs did. Each copy of a node with a seed would start anew.
bool MayRepeat(const Graph& body);
// Moves the constants of a body, and of the graphs in it, to the graph around it. Its copies then share them.
void LiftConstants(Graph& body);
// Takes a new node into the graph at once, for copies to read its result.
Value* Settled(Rewriter& r, Value* draft);

}  // namespace onnxfold::control
