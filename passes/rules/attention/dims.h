// Spells dims that are not numbers, from the shapes of tensors that have them.
#pragma once

#include <span>
#include <vector>

#include "passes/edit/rewriter.h"

namespace onnxfold::attention {

// It reads the graph's inputs before the other sources, so that each layer asks the same and the answers
// merge. Every function gives null for a null operand, or where no visible source has a dim.
class DimSpeller {
 public:
  // Its nodes go before `position`.
  DimSpeller(Rewriter& rewriter, Node& position, ListOf<Value*> sources);

  Rewriter& rewriter() const { return rewriter_; }
  Value* View(Value* value, std::span<const Expr> dims) const;
  // Makes the last axes of `value` as long as `dims`, where an entry of 1 leaves an axis alone.
  Value* Expand(Value* value, std::span<const Expr> dims) const;
  // Lets the Shape nodes of a value that is about to go read the sources instead. False if one cannot.
  // The old nodes go, but until then they read `stand_in`, if the value's own replacement comes too late for
  // them.
  bool ReleaseShapesOf(const Value& value, Value* stand_in = nullptr) const;

 private:
  Value* Dim(Expr dim, const Node& position) const;
  Value* Vector(std::span<const Expr> dims, const Node& position) const;

  Rewriter& rewriter_;
  Node& position_;
  std::vector<Value*> sources_;
};

// The uses of a value that read more than its shape.
std::vector<Node*> DataUsersOf(const Value& value);
// The one such user, if it is in the value's graph and open to rules.
Node* SoleDataUserOf(const Value* value);

}  // namespace onnxfold::attention
