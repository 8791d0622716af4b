// The fields of a node that nothing computes with: its doc string, its metadata and its devices.
#pragma once

#include "ir/graph.h"
#include "proto/write/encoder.h"
#include "proto/write/names.h"

namespace onnxfold {

// With those of the nodes that it stands for: each distinct doc string, and the first value of each key.
// A sharding spec is left out unless it names one of the node's values.
void WriteNodeNotes(const Node& node, const ValueNames& names, Encoder& out);

}  // namespace onnxfold
