// A rule of a rule file as plain data, which a table can hold. docs/rule-files.md describes the text.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ir/attribute.h"
#include "passes/commit/edit.h"

namespace onnxfold::patterns {

inline constexpr int kOmitted = -1;
// The `number` of a condition whose operand is not matched, but computed from what is.
inline constexpr int kOnComputedValue = 1;

enum class TermKind : uint8_t {
  kInput,
  kConstant,  // Its one attribute is a tensor, or refers to a number or a list.
  kCastLike,  // Operand 0 in the type of operand 1.
  kOp,        // The first of the node's `number` outputs.
  kOutput,    // Output `number` of operand 0.
  kEither,

  // Conditions, which have no value.
  kShape,  // Its attribute has a size or -1 for each dim, and the dim's name.
  kType,   // Its attribute lists the element types.
  kRange,  // Its attributes are `min`, `max` and `nan`.
  kSameShape,
  kIsConstant,
  kRequire,
  kShared,
};

// A value of either side, or a condition.
//
// A tensor attribute has its element type in `i`, its dims in `ints` and its elements in `s`. A reference
// to a value has that term's index in `i`, and a reference to a bound attribute has kOmitted there.
struct Term {
  TermKind kind = TermKind::kInput;
  std::string_view name;
  std::span<const int> operands;  // Earlier terms.
  std::span<const Attribute> attributes;
  std::string_view op;
  std::string_view domain;
  int version = 0;  // The opset that gives the op its meaning.
  int number = 0;
};

// One pattern with its replacement. A rule is all the forms of one name.
struct Form {
  std::string_view rule;
  std::string_view overload;
  std::string_view why;  // It is sound.
  Numerics numerics = Numerics::kRounds;
  bool lowers = false;  // It is only for a root op that is unwanted.
  std::span<const Term> terms;
  int root = 0;  // All of the pattern is reached from this term.
  std::span<const int> conditions;
  std::span<const int> results;       // Of the pattern.
  std::span<const int> replacements;  // One for each result.
};

// The forms of one rule stand together.
using Forms = std::span<const Form>;

}  // namespace onnxfold::patterns
