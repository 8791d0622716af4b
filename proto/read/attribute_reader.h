// Attributes from their messages.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "proto/read/source.h"
#include "proto/wire.h"

namespace onnxfold {

// A subgraph that is still empty, because the values that it may capture are not all known.
struct UnreadGraph {
  Graph* graph;
  Pieces message;
};

// Fills `attributes`, and appends their subgraphs to `unread`. `function` is the one that they lie in.
absl::Status ReadAttributes(Source& source, std::span<const std::string_view> messages, Function* function,
                            std::vector<Attribute>& attributes, std::vector<UnreadGraph>& unread);

// What a Constant node with this attribute gives. Null unless that is a dense tensor that is known here.
Tensor ConstantValue(const Attribute& attribute);

// As ONNX's documents spell it.
std::string_view AttributeTypeName(AttributeType type);

}  // namespace onnxfold
