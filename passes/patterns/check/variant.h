// A form with one alternative chosen at each Either, and what that leaves open.
#pragma once

#include <limits>
#include <vector>

#include "passes/patterns/form.h"

namespace onnxfold::patterns {

struct Variant {
  struct Input {
    bool is_used = false;
    bool is_setting = false;           // An op reads it as axes, bounds or indices.
    const Attribute* shape = nullptr;  // As declared.
    double least = -std::numeric_limits<double>::infinity();
    double greatest = std::numeric_limits<double>::infinity();
    bool may_be_nan = true;
  };
  // Where the pattern first binds an attribute.
  struct Slot {
    int term;
    const Attribute* use;
  };

  std::vector<int> choices;   // By term: an Either's operand, or kOmitted.
  std::vector<bool> matched;  // By term.
  std::vector<Input> inputs;
  std::vector<Slot> slots;
  // Terms of one class have one element type.
  std::vector<int> class_of;
  std::vector<std::vector<DType>> types_of_class;
};

// Those that some element types fit. Of very many, a sample.
std::vector<Variant> VariantsOf(const Form& form);

}  // namespace onnxfold::patterns
