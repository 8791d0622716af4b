// Finds nodes and values that equal earlier ones: by how they are computed, and by what they hold.
#pragma once

#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/graph.h"
#include "kernels/op/signature.h"

namespace onnxfold {

// Entries are checked when they are found, so edits need not be reported.
class ValueNumbers {
 public:
  // Another node with the same op, attributes and inputs, in the node's graph or one around it. The
  // earlier of the two is remembered, and it may be `node`. `signature` has the defaults, or is null.
  Node* Twin(Node& node, const Signature* signature);
  // The same for a value with the same type, shape and symbolic contents.
  Value* Equal(Value& value);

 private:
  using Key = std::pair<const Graph*, size_t>;

  absl::flat_hash_map<Key, Node*> nodes_;
  absl::flat_hash_map<Key, Value*> values_;
};

}  // namespace onnxfold
