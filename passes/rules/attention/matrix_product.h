// A MatMul or an Einsum, read as products of matrices whose axes may stand in any order.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace onnxfold::attention {

// Transposed by `perm`, the value has leading axes, then rows, then columns.
struct Matrices {
  static Matrices Of(Value* value);

  Exprs dims() const;
  Exprs lead() const;
  bool is_plain() const;
  Matrices Transposed() const;

  Value* value = nullptr;
  Ints perm;
};

struct MatrixProduct {
  Matrices left;
  Matrices right;
  Matrices result;
};

inline bool IsProduct(const Node& node) {
  return node.Is("MatMul") || (node.Is("Einsum") && node.inputs().size() == 2);
}

// The reading in which the operand `left` gives the result's rows. The leading axes keep their order in that
// operand if `follows_left`, and else in the result.
std::optional<MatrixProduct> ReadProduct(const Node& node, size_t left, bool follows_left);

}  // namespace onnxfold::attention
