// Follows chosen positions of a value's last axes back through the ops that only move them.
#pragma once

#include <optional>
#include <vector>

#include "passes/rules/attention/dims.h"

namespace onnxfold::attention {

// The first `lead` axes of the value count rows. The others, whose lengths are numbers, make up one row.
struct Lane {
  std::span<const Expr> lead_dims() const {
    return std::span(value->fact.dims).first(static_cast<size_t>(lead));
  }
  // Of a row, or no value if it is not a modest number.
  std::optional<int64_t> width() const;

  Value* value;
  int lead;
  Ints at;  // Positions in each row.
  bool is_negated = false;
};

// `lane`, and then the same elements in each earlier value that has them in the same rows.
std::vector<Lane> TraceLane(Lane lane);
// The elements of an operand that a pointwise node combines into the lane. Its rows may be broadcast.
std::optional<Lane> LaneInOperand(const Lane& lane, Value* operand);
// The lane's elements, with one axis for each row, and without regard to the sign.
Value* EmitLane(const DimSpeller& speller, const Lane& lane);
// The same for two lanes, if they are proven to be equal. It computes no more of the value than that part.
Value* EmitEqualLanes(const DimSpeller& speller, const Lane& a, const Lane& b, int depth = 0);

}  // namespace onnxfold::attention
