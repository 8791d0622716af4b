// The nodes that stand in the way of a request, each with its reason, as one message.
#pragma once

#include <string>

#include "absl/container/flat_hash_map.h"
#include "ir/model.h"

namespace onnxfold::opsets {

using Obstacles = absl::flat_hash_map<const Node*, std::string>;

// Those that are still in the model, in its order: "Erf nodes 'a', 'b': ...; Where node 'c': ...".
std::string ListObstacles(const Model& model, const Obstacles& obstacles);

}  // namespace onnxfold::opsets
