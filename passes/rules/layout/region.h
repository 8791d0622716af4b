// A group of nodes that only one result leaves, to be built again on other operands.
#pragma once

#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "passes/edit/rewriter.h"

namespace onnxfold {

class Region {
 public:
  // An operand from outside.
  struct Leaf {
    // Whether the region holds all of its uses.
    bool dies = false;
    Value* value = nullptr;
    size_t uses = 0;
  };
  using Emitter = absl::FunctionRef<Value*(const Node&, std::span<Value* const> operands)>;

  explicit Region(Node& root) : graph_(root.graph()) { Take(root); }

  // Takes in the producer of one leaf that dies with the region. False if `admits` accepts none, or
  // the region has reached its largest size.
  bool Grow(absl::FunctionRef<bool(const Node&)> admits);
  const std::vector<Leaf>& leaves() const { return leaves_; }
  // Emits the nodes again, with one of `values` for each leaf, and returns the root's new result.
  Value* Rebuild(std::span<Value* const> values, Emitter emit) const;

 private:
  void Take(Node& node);

  const Graph* graph_;
  std::vector<Node*> nodes_;  // Each comes after all of its users.
  std::vector<Leaf> leaves_;
};

// The inputs that hold a node's data, as opposed to its settings.
std::span<Value* const> DataInputsOf(const Node& node);

}  // namespace onnxfold
