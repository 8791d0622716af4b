// Statuses whose messages are joined from pieces.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "ir/graph.h"
#include "ir/status_macros.h"
#include "ir/text.h"

namespace onnxfold {

template <typename... Parts>
absl::Status BadModel(const Parts&... parts) {
  return absl::InvalidArgumentError(Cat(parts...));
}

// The same error, with where it arose in front.
inline absl::Status Within(std::string_view place, const absl::Status& error) {
  return {error.code(), Cat(place, ": ", error.message())};
}

inline std::string NodeLabel(const Node& node) {
  const bool unnamed = node.name.empty() && node.output() != nullptr;
  return Cat(node.op->name, " node '", unnamed ? node.output()->name : node.name, "'");
}

}  // namespace onnxfold
