// What keeps shapes from being known: dims that are open, and ops that nothing describes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "ir/graph.h"
#include "kernels/op/registry.h"

namespace onnxfold {

// "Conv", or "com.vendor::Op" outside ONNX's own domain.
std::string QualifiedName(const OpType& op);

// A FailedPrecondition error unless each tensor has a fixed shape. It lists the causes, and the flag for
// each.
absl::Status RequireStatic(const Graph& graph);

struct UnknownOp {
  std::string name;
  int64_t count = 0;
  std::string node;    // The first.
  int64_t hidden = 0;  // Values whose shapes are not known because of it.
};

// In the order of their first nodes. The graph has its facts.
std::vector<UnknownOp> FindUnknownOps(const Graph& graph, const Registry& registry);

}  // namespace onnxfold
