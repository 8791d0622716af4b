// No fixed tolerance tells rounding from a mistake, since cancellation magnifies rounding without bound. So
// an instance on which the two sides differ is computed again in double: rounding shrinks, and a mistake
// stays.
#include "passes/patterns/check/comparison.h"

#include <algorithm>
#include <cmath>

#include "passes/edit/numbers.h"
#include "passes/patterns/terms.h"

namespace onnxfold::patterns {
namespace {

constexpr double kFloatLimit = 0x1p128;
constexpr std::string_view kOtherNumbers = "the results differ";

double EpsilonOf(DType type) {
  if (type == DType::kDouble) return 0x1p-52;
  if (type == DType::kFloat) return 0x1p-23;
  if (type == DType::kFloat16) return 0x1p-10;
  return type == DType::kBfloat16 ? 0x1p-7 : 0x1p-3;
}

bool AreClose(double a, double b, double relative, double absolute) {
  if (!std::isfinite(a) || !std::isfinite(b)) return a == b;
  return std::abs(a - b) <= relative * std::max(std::abs(a), std::abs(b)) + absolute;
}

bool AreSameBits(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

// Whether a float of the rule may stand for a real number that it only comes near, as 0.1 does.
bool HasRoundedNumbers(const Form& form) {
  for (const Term& term : form.terms) {
    for (const Attribute& attribute : term.attributes) {
      const Tensor numbers = attribute.reference.empty() ? TensorOf(attribute) : Tensor();
      if (attribute.type == AttributeType::kFloat && !numbers) return true;
      if (!numbers || !IsFloat(numbers.dtype())) continue;
      for (const double number : ReadReals(numbers)) {
        if (number * 256 != std::floor(number * 256)) return true;
      }
    }
  }
  return false;
}

class RoundingComparison {
 public:
  RoundingComparison(Evaluator& evaluator, const Form& form, const FormNodes& nodes, const Instance& instance,
                     Run& run)
      : form_(form), nodes_(nodes), run_(run), wide_(evaluator, form, nodes, instance, &run) {
    has_wide_ = wide_.ComputeAll(form.results) && wide_.ComputeAll(form.replacements);
    const auto notice = [&](const Tensor& tensor) {
      if (!tensor || !IsFloat(tensor.dtype())) return;
      epsilon_ = std::max(epsilon_, EpsilonOf(tensor.dtype()));
      for (const double number : ReadReals(tensor))
        scale_ = std::max(scale_, std::isfinite(number) ? std::abs(number) : 0);
    };
    std::ranges::for_each(instance.inputs, notice);
    for (const Attribute& attribute : instance.attributes) notice(TensorOf(attribute));
  }

  std::string_view Compare(size_t result) {
    const Tensor& pattern = run_.ValueOf(form_.results[result]);
    const std::vector<double> before = ReadReals(pattern);
    const std::vector<double> after = ReadReals(run_.ValueOf(form_.replacements[result]));
    const auto wide_values = [&](int term, const std::vector<double>& otherwise) {
      return has_wide_ && wide_.ValueOf(term).count() == pattern.count() ? ReadReals(wide_.ValueOf(term))
                                                                         : otherwise;
    };
    const std::vector<double> wide_before = wide_values(form_.results[result], before);
    const std::vector<double> wide_after = wide_values(form_.replacements[result], after);

    const double epsilon = std::max(epsilon_, EpsilonOf(pattern.dtype()));
    // What is left in double: that of the rule's own numbers, and of Casts to the instance's type.
    double noise = std::max(epsilon, HasRoundedNumbers(form_) ? 0x1p-23 : 0x1p-36);
    if (!has_wide_) noise *= 256;
    const bool has_stepped = has_wide_ && HasStepped();
    for (size_t i = 0; i < before.size(); ++i) {
      const double a = before[i];
      const double b = after[i];
      if (std::isnan(a) || AreClose(a, b, 4 * epsilon, 0)) continue;
      // At a pole, the last bit of a sum decides the size and the sign of the result.
      const double huge = pattern.dtype() == DType::kFloat16 ? 1e3 : 1e6 * std::max(scale_, 1.0);
      const bool is_finite = std::isfinite(wide_before[i]) && std::isfinite(wide_after[i]);
      if (std::isnan(wide_before[i]) ||
          (std::isfinite(wide_before[i]) != std::isfinite(wide_after[i]) &&
           std::min(std::abs(wide_before[i]), std::abs(wide_after[i])) > 1e6 * huge &&
           !std::isnan(wide_after[i]))) {
        continue;
      }
      const double relative = (epsilon > 0x1p-20 ? 6 : 32) * noise;
      if (!AreClose(wide_before[i], wide_after[i], relative, 8 * noise * scale_ + 1e-12))
        return kOtherNumbers;
      const bool has_room = pattern.dtype() == DType::kFloat && std::abs(wide_before[i]) < kFloatLimit / 16;
      if (has_room && std::isinf(a) != std::isinf(b) && HasOverflowed())
        return "one side overflows, and the other does not";
      if (!is_finite || std::abs(wide_before[i]) > huge) continue;
      if (!std::isfinite(a) || !std::isfinite(b)) {
        if (epsilon < 0x1p-20 || std::abs(wide_before[i]) < 64)
          return "one side overflows or underflows, and the other does not";
        continue;
      }
      if (has_stepped && !AreClose(a, b, 64 * epsilon, 64 * epsilon * std::max(scale_, 1.0))) {
        return "a step function magnifies a change in the last bit";
      }
      if (epsilon < 0x1p-20 && scale_ <= 8 && std::abs(wide_before[i]) <= 64 && !AreClose(a, b, 0.1, 0.1)) {
        return "one side loses nearly all of its digits";
      }
    }
    return {};
  }

 private:
  // Whether some value is too large for a float, and is no pole.
  bool HasOverflowed() const {
    for (int i = 0; i < std::ssize(form_.terms); ++i) {
      const Fact* wide = wide_.Known(i);
      const auto is_too_large = [](double x) { return std::isfinite(x) && std::abs(x) > kFloatLimit; };
      if (wide != nullptr && std::ranges::any_of(ReadReals(wide->constant), is_too_large)) return true;
    }
    return false;
  }

  // Whether an op whose result jumps has landed on another side in double.
  bool HasStepped() {
    for (int i = 0; i < std::ssize(form_.terms); ++i) {
      const Fact* narrow = form_.terms[i].kind == TermKind::kOp ? run_.Known(i) : nullptr;
      const Fact* wide = wide_.Known(i);
      if (narrow == nullptr || wide == nullptr || (IsFloat(narrow->dtype) && !nodes_[i].Has(kStep))) continue;
      const auto agree = [&](double a, double b) {
        return AreSameBits(a, b) || AreClose(a, b, 0x1p-6, 0x1p-6);
      };
      if (!std::ranges::equal(ReadReals(narrow->constant), ReadReals(wide->constant), agree)) return true;
    }
    return false;
  }

  const Form& form_;
  const FormNodes& nodes_;
  Run& run_;
  Run wide_;
  bool has_wide_ = false;
  double epsilon_ = 0;  // Of the coarsest input.
  double scale_ = 0;    // The largest finite input.
};

}  // namespace

std::string_view Difference(Evaluator& evaluator, const Form& form, const FormNodes& nodes,
                            const Instance& instance, Run& run) {
  for (size_t i = 0; i < form.results.size(); ++i) {
    const Tensor& before = run.ValueOf(form.results[i]);
    const Tensor& after = run.ValueOf(form.replacements[i]);
    if (!before || !after) continue;
    if (before.dtype() != after.dtype()) return "the types differ";
    if (!std::ranges::equal(before.dims(), after.dims())) return "the shapes differ";
    if (before.Equals(after)) continue;
    if (!IsFloat(before.dtype())) return kOtherNumbers;
    const std::vector<double> a = ReadReals(before);
    const std::vector<double> b = ReadReals(after);
    const double tolerance = form.numerics == Numerics::kRounds ? 4 * EpsilonOf(before.dtype()) : 0;
    const auto are_alike = [&](double x, double y) { return std::isnan(x) || AreClose(x, y, tolerance, 0); };
    const bool is_alike = std::ranges::equal(a, b, are_alike);
    if (form.numerics == Numerics::kExact) {
      if (!std::ranges::equal(a, b, AreSameBits)) return "the results are not the same bit for bit";
    } else if (!is_alike) {
      if (form.numerics == Numerics::kSpecialValues) return kOtherNumbers;
      const std::string_view difference =
          RoundingComparison(evaluator, form, nodes, instance, run).Compare(i);
      if (!difference.empty()) return difference;
    }
  }
  return {};
}

}  // namespace onnxfold::patterns
