// What ONNX itself knows about its operators, for those that have no kernel or only a shape kernel.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/model.h"

namespace onnxfold {

// The first call costs tens of milliseconds, so common models must not get here.
class Schemas {
 public:
  struct Call {
    const Node& node;                       // For its op, and for which outputs it has.
    std::span<const Attribute> attributes;  // With references bound.
    std::span<const Fact* const> inputs;    // Null where omitted.
  };

  virtual ~Schemas() = default;

  // Each output's type and shape, without contents. A dim that is not known is Expr::Unknown.
  // Empty if ONNX does not know the op, or rejects the node.
  virtual std::optional<std::vector<Fact>> Infer(const Call& call) = 0;

  // The function that defines the op for this call, with the schema's attribute defaults, or null.
  // It lives in the model's arena, and is not among the model's functions.
  virtual const Function* Body(const Call& call) = 0;
};

}  // namespace onnxfold
