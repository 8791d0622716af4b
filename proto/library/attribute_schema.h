// The types that ONNX's schemas give to attributes.
#pragma once

#include <string_view>

#include "ir/graph.h"

namespace onnxfold {

// kUndefined if ONNX does not know the op or the attribute.
AttributeType SchemaAttributeType(const OpType& op, std::string_view name);

}  // namespace onnxfold
