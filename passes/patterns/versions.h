// How an op of a rule relates to the same op in a model's opset.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ir/graph.h"
#include "kernels/op/signature.h"
#include "passes/patterns/form.h"

namespace onnxfold::patterns {

// An attribute that became an input. A term always has it as the input.
struct MovedOperand {
  std::string_view attribute;
  size_t input;
  AttributeType type;
  int since;
};

std::span<const MovedOperand> MovedOperandsOf(std::string_view domain, std::string_view op);
// Null if input `i` was never an attribute.
const MovedOperand* MovedOperandAt(const Term& term, size_t i);

// Whether `node` computes what `term` does, given the same operands and attributes.
bool MeansTheSame(const Term& term, const Node& node);
// Whether the term's own opset has the op for the node's element types.
bool TakesTypesOf(const Term& term, const Node& node);

// The attribute's default, or null.
const Attribute* DefaultOf(const Signature* signature, std::string_view attribute);
// Whether the attribute has no default that a schema could state, and says what leaving it out would.
bool IsImplied(std::string_view op, const Attribute& attribute);
// The number that a negative `axis` or `axes` of the node counts back from. 0 if it is not known.
int AxisCountOf(const Node& node);

}  // namespace onnxfold::patterns
