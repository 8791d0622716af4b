// Finds, for a tensor, an equal constant that a graph can see.
#pragma once

#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/graph.h"

namespace onnxfold {

class ConstantPool {
 public:
  // `hash` is the tensor's SampleHash. Null if there is none.
  Value* Find(const Graph& graph, const Tensor& tensor, size_t hash) const;
  void Add(Value* constant, size_t hash);

 private:
  absl::flat_hash_map<std::pair<const Graph*, size_t>, absl::InlinedVector<Value*, 1>> constants_;
};

}  // namespace onnxfold
