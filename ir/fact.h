// What is proven about one value: its type, its dims and perhaps its contents.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/dtype.h"
#include "ir/expr.h"
#include "ir/tensor.h"

namespace onnxfold {

enum class ValueKind : uint8_t { kUnknown, kTensor, kSequence, kOptional, kOther };

// Symbolic contents are tracked up to this many elements.
inline constexpr int64_t kMaxElements = 256;

struct Fact {
  static Fact OfShape(DType type, Exprs dims);
  static Fact OfConstant(Tensor tensor);

  bool is_tensor() const { return kind == ValueKind::kTensor; }
  // A tensor whose rank is known, so that `dims` is its shape.
  bool has_shape() const { return is_tensor() && ranked; }
  int rank() const { return static_cast<int>(dims.size()); }
  // The shape, if every dim is a number.
  std::optional<Ints> StaticShape() const;
  // The element count if the shape is static, else -1.
  int64_t StaticCount() const;

  // The contents of a small integer or bool tensor in row-major order, whether constant or symbolic.
  std::optional<Exprs> IntElements() const;
  // The contents of an integer or bool constant of any size.
  std::optional<Ints> IntConstants() const;
  // The one value, as a scalar, that every element has. It scans a constant up to the first mismatch.
  Tensor UniformValue() const;

  // Forgets the contents and their range, and keeps the type and the shape.
  void ClearContents();
  // Brings every expression up to date with the pool's assumptions.
  void ResolveAll();
  bool SameAs(const Fact& other) const;

  ValueKind kind = ValueKind::kUnknown;
  // For a sequence or an optional, these describe every tensor in it. There a dim may be Unknown.
  bool ranked = false;
  bool may_be_nan = true;  // A part of the range below, placed where it takes no room.
  bool overgrown = false;  // Its elements come of arithmetic that is too long to follow, and get no symbols.
  DType dtype = DType::kUndefined;
  Exprs dims;

  // Bounds on the elements that are not NaN, rounded outward.
  float least = -std::numeric_limits<float>::infinity();
  float greatest = std::numeric_limits<float>::infinity();

  // Contents. Several forms may hold at once.
  Tensor constant;
  Tensor splat;    // A scalar that every element equals.
  Exprs elements;  // Row-major, for a small tensor that is not constant. Empty if not known.
  Expr formula;  // Each element of an integer or bool tensor, in terms of its position: see ExprPool::Index.
  // A float's elements are `elements` over this, and not negative. Unless it is a power of two they
  // were rounded, by too little to reach the next whole number.
  int64_t denominator = 1;
  // The members of a sequence, or the zero or one of an optional. Null if their number is not known.
  std::shared_ptr<const std::vector<Fact>> items;
};

// As in "float[batch,3]".
std::string ToString(const Fact& fact);

// The values that a type holds. uint64 is cut off at INT64_MAX.
Interval IntegerRange(DType type);

}  // namespace onnxfold
