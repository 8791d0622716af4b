// Draws the elements of tensors: ordinary numbers, ties, and those at which rules tend to break.
#pragma once

#include <vector>

#include "ir/tensor.h"
#include "passes/patterns/check/random.h"
#include "passes/patterns/check/variant.h"

namespace onnxfold::patterns {

enum class Mix : uint8_t {
  kWhole,
  kReal,
  kPositive,
  kOneSpecial,
  kSomeSpecial,
  kAllSpecial,
  kUniform,
  kScaled
};
inline constexpr size_t kMixCount = 8;

class ElementSource {
 public:
  ElementSource(const Form& form, Random& random);

  Tensor Draw(DType type, std::span<const int64_t> dims, Mix mix, const Variant::Input& limits);
  // The whole numbers that the rule names, and that could be dims.
  const Ints& sizes() const { return sizes_; }

 private:
  void Notice(double number);
  double Real(DType type, Mix mix, bool special);
  double SpecialReal(DType type);
  int64_t Integer(DType type, Mix mix, bool special, bool is_setting);

  Random& random_;
  // Nearly every rule that rounds differently also overflows elsewhere, at the ends of a type's range.
  bool reaches_extremes_;
  std::vector<double> landmarks_;  // At and around the rule's own numbers.
  Ints sizes_;
};

}  // namespace onnxfold::patterns
