// Declared types from their messages.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "ir/arena.h"
#include "ir/graph.h"
#include "proto/read/source.h"

namespace onnxfold {

struct ValueInfo {
  std::string_view name;
  const DeclaredType* declared = nullptr;
};

absl::StatusOr<ValueInfo> ReadValueInfo(Source& source, std::string_view message);
// From a TypeProto, which must outlive `type`.
absl::Status ReadType(Arena& arena, std::string_view message, DeclaredType& type);

}  // namespace onnxfold
