// Draws instances of a form. Most draws of a Conv or a Reshape are invalid, so it also varies valid ones.
#pragma once

#include <vector>

#include "ir/arena.h"
#include "passes/patterns/check/elements.h"
#include "passes/patterns/valuation.h"

namespace onnxfold::patterns {

struct Instance {
  const Variant* variant = nullptr;
  std::vector<DType> types;    // By class.
  std::vector<Tensor> inputs;  // Null for one that the variant does not use.
  BoundAttributes attributes;  // By slot.
};

class Sampler {
 public:
  Sampler(const Form& form, Arena& arena) : form_(form), arena_(arena), elements_(form, random_) {}

  Instance Fresh(const Variant& variant);
  // With other elements, and perhaps other dims, types or attributes.
  Instance Varied(Instance instance);
  Random& random() { return random_; }

 private:
  using Shapes = std::vector<Ints>;

  int64_t Size();
  Ints Shape(size_t rank, int64_t size_of_all);
  Shapes FreshShapes(const Instance& instance);
  void VaryShapes(const Variant& variant, Shapes& shapes);
  void ObeyDeclarations(const Variant& variant, Shapes& shapes, int64_t size_of_all);
  void DrawTypes(Instance& instance);
  void DrawElements(Instance& instance, const Shapes& shapes, bool keep_settings);

  // In sample_attributes.cc.
  Attribute DrawAttribute(const Instance& instance, const Variant::Slot& slot);
  int64_t DrawInt(std::string_view name, const Attribute* fallback);
  Ints DrawInts(std::string_view name, size_t rank);

  const Form& form_;
  Arena& arena_;
  Random random_;
  ElementSource elements_;
};

}  // namespace onnxfold::patterns
