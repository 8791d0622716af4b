#include "passes/patterns/check/elements.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "ir/fact.h"
#include "passes/edit/numbers.h"
#include "passes/patterns/terms.h"

namespace onnxfold::patterns {
namespace {

// Where a few products of such numbers neither overflow nor vanish.
bool IsModerateFor(DType type, double number) {
  const double size = std::abs(number);
  if (size == 0 || !std::isfinite(size)) return true;
  return BitWidth(type) < 16 || type == DType::kFloat16 ? size >= 0x1p-4 && size <= 8
                                                        : size >= 1e-7 && size <= 2e6;
}

double GreatestOf(DType type) {
  if (type == DType::kDouble) return DBL_MAX;
  if (type == DType::kBfloat16) return 0x1.FEp127;
  return type == DType::kFloat ? FLT_MAX : 65504;
}

double TiniestOf(DType type) {
  if (type == DType::kDouble) return DBL_TRUE_MIN;
  if (type == DType::kBfloat16) return 0x1p-133;
  return type == DType::kFloat ? FLT_TRUE_MIN : 0x1p-24;
}

}  // namespace

ElementSource::ElementSource(const Form& form, Random& random)
    : random_(random), reaches_extremes_(form.numerics != Numerics::kRounds) {
  for (const Term& term : form.terms) {
    for (const Attribute& attribute : term.attributes) {
      const bool has_numbers = attribute.reference.empty() && term.kind != TermKind::kType;
      const Tensor numbers = has_numbers ? TensorOf(attribute) : Tensor();
      if (!numbers || numbers.count() > kMaxElements) continue;
      for (const double number : ReadReals(numbers)) Notice(number);
      if (!IsInteger(numbers.dtype())) continue;
      for (const int64_t size : numbers.ReadInts()) {
        if (size > 1 && size <= 1024) sizes_.insert(sizes_.end(), {size, size + 1});
      }
    }
  }
}

void ElementSource::Notice(double number) {
  if (!std::isfinite(number) || number == 0) return;
  const auto near = static_cast<float>(std::clamp<double>(number, -FLT_MAX, FLT_MAX));
  landmarks_.insert(landmarks_.end(),
                    {number, number, number, -number, number / 2, number * 2, number + 1, number - 1,
                     1 / number, std::nextafter(near, INFINITY), std::nextafter(near, -INFINITY)});
}

double ElementSource::SpecialReal(DType type) {
  if (!landmarks_.empty() && random_.OneIn(4)) return random_.Among(landmarks_);
  const double sign = random_.OneIn(2) ? 1 : -1;
  if (random_.OneIn(2)) return sign * random_.Among<double>({0, 0, 0, 1, INFINITY, INFINITY, NAN});
  if (reaches_extremes_ && random_.OneIn(2)) {
    const double greatest = GreatestOf(type);
    const double tiniest = TiniestOf(type);
    return sign * random_.Among<double>({greatest, greatest * 0.6, std::sqrt(greatest) * 2, tiniest,
                                         tiniest * 3, std::sqrt(tiniest) / 2, 0x1p23 + 1, 0x1p24 + 2, 0x1p31,
                                         0x1p52 + 1, 0.5 - 0x1p-25, 1 + 0x1p-23, 1 + 0x1p-52, 1025, 2050});
  }
  return sign * random_.Among<double>({0.5, 1.5, 2.5, 0.1, 1.0 / 3, 3,   6,   7,    10,   20,
                                       41,  100, 128, 300, 1e3,     1e4, 7e4, 1e-2, 1e-3, 1e-5});
}

double ElementSource::Real(DType type, Mix mix, bool special) {
  double number = 0;
  if (special) {
    number = SpecialReal(type);
  } else if (mix == Mix::kWhole) {
    number = static_cast<double>(random_.Between(-3, 3));
  } else if (mix == Mix::kPositive) {
    number = 0.125 + 4 * random_.Fraction();
  } else {
    number = 8 * random_.Fraction() - 4;
    if (mix == Mix::kScaled) number = std::ldexp(number, static_cast<int>(random_.Between(-10, 8)));
  }
  return reaches_extremes_ || IsModerateFor(type, number) ? number : std::copysign(1.25, number);
}

int64_t ElementSource::Integer(DType type, Mix mix, bool special, bool is_setting) {
  if (type == DType::kBool) return random_.Between(0, 1);
  const Interval range = IntegerRange(type);
  if (is_setting) {
    if (special && random_.OneIn(4)) return random_.Among<int64_t>({range.lo, range.hi, 5, -5, 8, 12});
    return mix == Mix::kPositive ? random_.Between(1, 4) : random_.Between(random_.OneIn(2) ? 0 : -4, 3);
  }
  if (!special) {
    const int64_t reach = mix == Mix::kWhole ? 3 : mix == Mix::kScaled ? 1000 : 9;
    return random_.Between(mix == Mix::kPositive ? 1 : std::max(range.lo, -reach), reach);
  }
  if (!landmarks_.empty() && random_.OneIn(3)) {
    return static_cast<int64_t>(std::clamp(random_.Among(landmarks_), -0x1p62, 0x1p62));
  }
  const int64_t power = int64_t{1} << random_.Among({7, 8, 11, 15, 16, 24, 31, 32, 53});
  return random_.Among<int64_t>({0, 0, 1, -1, 2, range.lo, range.lo + 1, range.hi, range.hi - 1,
                                 range.hi / 2 + 1, power, power + 1, -power - 1});
}

Tensor ElementSource::Draw(DType type, std::span<const int64_t> dims, Mix mix, const Variant::Input& limits) {
  size_t count = 1;
  for (const int64_t dim : dims) count *= static_cast<size_t>(dim);
  const size_t chosen = random_.Below(std::max<size_t>(count, 1));
  const auto is_special = [&](size_t i) {
    if (mix == Mix::kSomeSpecial || mix == Mix::kUniform) return random_.OneIn(3);
    return mix == Mix::kAllSpecial || (mix == Mix::kOneSpecial && i == chosen);
  };
  const auto within_limits = [&](double number) {
    if (std::isnan(number) && limits.may_be_nan) return number;
    if (std::isnan(number)) number = 0;
    if (number < limits.least && random_.OneIn(2)) number = limits.least + std::abs(number);
    if (number > limits.greatest && random_.OneIn(2)) number = limits.greatest - std::abs(number);
    return std::isnan(number) ? limits.least : std::max(limits.least, std::min(number, limits.greatest));
  };
  if (IsFloat(type)) {
    std::vector<double> numbers(count);
    for (size_t i = 0; i < count; ++i) {
      numbers[i] = mix == Mix::kUniform && i > 0 ? numbers[0] : within_limits(Real(type, mix, is_special(i)));
    }
    return RealTensor(type, dims, numbers);
  }
  Ints numbers(count);
  for (size_t i = 0; i < count; ++i) {
    numbers[i] =
        mix == Mix::kUniform && i > 0 ? numbers[0] : Integer(type, mix, is_special(i), limits.is_setting);
    const auto real = static_cast<double>(numbers[i]);
    if (real < limits.least || real > limits.greatest) {
      numbers[i] = static_cast<int64_t>(std::clamp(within_limits(real), -0x1p62, 0x1p62));
    }
  }
  return Tensor::FromInts(type, dims, numbers);
}

}  // namespace onnxfold::patterns
