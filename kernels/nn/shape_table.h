// Ops of which only the types and shapes are known, as rows of a table.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "kernels/op/op_context.h"

namespace onnxfold::nn {

inline constexpr std::string_view kMicrosoft = "com.microsoft";

struct ShapeRow {
  // In place of an input's number: the op's attributes or its optional inputs give the type.
  static constexpr int kOwnType = -1;

  std::string_view name;
  int required_inputs;
  // It is called once all tensors that go in have a type and a rank.
  Outcome (*shape)(OpContext&);
  int type_of = 0;  // The input that has output 0's type, which then holds whatever the ranks are.
  uint32_t traits = 0;
};

// The rows must outlive the registry.
void RegisterShapes(Registry& registry, std::string_view domain, std::span<const ShapeRow> rows);

// These give output 0, whose type is set, its dims.
Outcome Shaped(OpContext& c, Exprs dims);
// Those of input 0.
Outcome SameDims(OpContext& c);
// The same, with another last one.
Outcome WithLastDim(OpContext& c, Expr last);
// Gives an output the type and the dims of an input, if the node has both.
void SetLike(OpContext& c, int output, int input);

}  // namespace onnxfold::nn
