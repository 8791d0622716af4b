// Finds nodes and values that equal earlier ones: by how they are computed, and by what they hold.
#pragma once

#include <cstdint>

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
  // By a hash that includes the graph.
  absl::flat_hash_map<uint64_t, Node*> nodes_;
  absl::flat_hash_map<uint64_t, Value*> values_;
};

}  // namespace onnxfold
