#include "ir/fact.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"

namespace onnxfold {

Fact Fact::OfShape(DType type, Exprs dims) {
  return {.kind = ValueKind::kTensor, .ranked = true, .dtype = type, .dims = std::move(dims)};
}

Fact Fact::OfConstant(Tensor tensor) {
  Fact fact = OfShape(tensor.dtype(), ToExprs(tensor.dims()));
  fact.constant = std::move(tensor);
  return fact;
}

std::optional<Ints> Fact::StaticShape() const { return has_shape() ? ToInts(dims) : std::nullopt; }

int64_t Fact::StaticCount() const {
  if (!has_shape()) return -1;
  int64_t count = 1;
  for (const Expr dim : dims) {
    if (!dim.is_constant() || __builtin_mul_overflow(count, dim.value(), &count)) return -1;
  }
  return count;
}

std::optional<Exprs> Fact::IntElements() const {
  if (!IsIntegerOrBool(dtype)) return std::nullopt;
  if (!elements.empty()) return elements;
  if (!constant || constant.count() > kMaxElements) return std::nullopt;
  const std::optional<Ints> values = IntConstants();
  if (!values) return std::nullopt;
  return ToExprs(*values);
}

std::optional<Ints> Fact::IntConstants() const {
  if (!constant || !IsIntegerOrBool(dtype)) return std::nullopt;
  Ints values = constant.ReadInts();
  if (dtype == DType::kUint64 && std::ranges::any_of(values, [](int64_t value) { return value < 0; })) {
    return std::nullopt;
  }
  return values;
}

Tensor Fact::UniformValue() const {
  if (splat) return splat;
  if (!constant || constant.count() == 0 || constant.is_deferred()) return {};
  if (constant.count() == 1) return constant.Reshaped({});
  if (dtype == DType::kString || BitWidth(dtype) < 8) return {};
  const Bytes bytes = constant.ReadPacked();
  const size_t width = ElementWidth(dtype);
  if (std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) != 0) return {};
  return Tensor::Copy(dtype, {}, bytes.data());
}

void Fact::ClearContents() {
  constant = {};
  splat = {};
  elements.clear();
  formula = Expr::Unknown();
  denominator = 1;
  items = nullptr;
  may_be_nan = true;
  greatest = std::numeric_limits<float>::infinity();
  least = -greatest;
}

void Fact::ResolveAll() {
  const auto resolve = [](Expr& e) {
    if (e.node() != nullptr) e = Resolve(e);
  };
  std::ranges::for_each(dims, resolve);
  std::ranges::for_each(elements, resolve);
  resolve(formula);
}

bool Fact::SameAs(const Fact& other) const {
  if (kind != other.kind || ranked != other.ranked || dtype != other.dtype || dims != other.dims ||
      elements != other.elements || formula != other.formula || denominator != other.denominator) {
    return false;
  }
  if (least != other.least || greatest != other.greatest || may_be_nan != other.may_be_nan) return false;
  // Both describe one value, so contents that are there are equal.
  if (!constant != !other.constant || !splat != !other.splat || !items != !other.items) return false;
  return items == other.items || std::ranges::equal(*items, *other.items, &Fact::SameAs);
}

std::string ToString(const Fact& fact) {
  std::string tensor =
      absl::StrCat(fact.dtype == DType::kUndefined ? "?" : std::string(DTypeName(fact.dtype)),
                   fact.ranked ? ToString(fact.dims) : "[...]");
  switch (fact.kind) {
    case ValueKind::kTensor:
      return tensor;
    case ValueKind::kSequence:
      return absl::StrCat("seq(", tensor, ")");
    case ValueKind::kOptional:
      return absl::StrCat("optional(", tensor, ")");
    default:
      return "?";
  }
}

Interval IntegerRange(DType type) {
  if (type == DType::kBool) return {0, 1};
  const int bits = BitWidth(type);
  if (!IsInteger(type) || bits == 64) return {type == DType::kUint64 ? 0 : kInt64Min, kInt64Max};
  if (IsUnsignedInteger(type)) return {0, (int64_t{1} << bits) - 1};
  return {-(int64_t{1} << (bits - 1)), (int64_t{1} << (bits - 1)) - 1};
}

}  // namespace onnxfold
