// Early returns for absl::Status and absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status status_ = (expression); !status_.ok()) return status_; \
  } while (false)

#define ONNXFOLD_JOIN_TOKENS(a, b) a##b
#define ONNXFOLD_JOIN(a, b) ONNXFOLD_JOIN_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, ...)                                                           \
  auto ONNXFOLD_JOIN(result_, __LINE__) = (__VA_ARGS__);                                        \
  if (!ONNXFOLD_JOIN(result_, __LINE__).ok()) return ONNXFOLD_JOIN(result_, __LINE__).status(); \
  target = *std::move(ONNXFOLD_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
