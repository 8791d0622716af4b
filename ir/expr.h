// Integer expressions over a model's dims, in a canonical form, and proofs about them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "ir/size.h"

namespace onnxfold {

struct ExprNode;

// A constant, a handle to a hash-consed node, or Unknown. Unknown spreads through every operation,
// as NaN does, and is also what overflow gives. Truth values are the integers 0 and 1.
class Expr {
 public:
  constexpr Expr() = default;
  // The few constants whose bits would read as a handle are Unknown.
  constexpr Expr(int64_t value)
      : bits_(IsHandle(value) ? kUnknownBits : value) {}  // NOLINT(google-explicit-constructor)
  static constexpr Expr Unknown() { return {}; }
  // A handle has 48 bits for the address, which is all that a system uses unless it is asked for more.
  static bool CanHold(const ExprNode* node) { return uint64_t{reinterpret_cast<uintptr_t>(node)} >> 48 == 0; }
  static Expr Of(const ExprNode* node) {
    Expr expr;
    expr.bits_ |= static_cast<int64_t>(reinterpret_cast<uintptr_t>(node));
    return expr;
  }

  constexpr bool known() const { return bits_ != kUnknownBits; }
  constexpr bool is_constant() const { return !IsHandle(bits_); }
  constexpr int64_t value() const { return bits_; }
  // Null for a constant and for Unknown.
  const ExprNode* node() const {
    const auto address = static_cast<uintptr_t>(is_constant() ? 0 : bits_ ^ kUnknownBits);
    return reinterpret_cast<const ExprNode*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  // The same canonical form. ProvenEqual is the test that rejects Unknown and uses ranges.
  friend constexpr bool operator==(Expr a, Expr b) { return a.bits_ == b.bits_; }
  template <typename H>
  friend H AbslHashValue(H state, Expr expr) {
    return H::combine(std::move(state), expr.bits_);
  }

 private:
  static constexpr int64_t kUnknownBits = kInt64Min + (int64_t{0x1D} << 48);
  static constexpr bool IsHandle(int64_t bits) { return bits >> 48 == kUnknownBits >> 48; }

  int64_t bits_ = kUnknownBits;
};

using Exprs = absl::InlinedVector<Expr, 5>;

// Inclusive bounds. The int64 extremes stand for no bound.
struct Interval {
  int64_t lo = kInt64Min;
  int64_t hi = kInt64Max;

  bool Within(Interval outer) const { return lo >= outer.lo && hi <= outer.hi; }
  friend bool operator==(Interval, Interval) = default;
};

Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
inline Expr operator-(Expr a) { return Expr(0) - a; }
Expr Product(std::span<const Expr> factors);

// Division by a symbolic value holds wherever that value is not zero. By the constant 0 it is Unknown.
Expr FloorDiv(Expr a, Expr b);
Expr CeilDiv(Expr a, Expr b);
// Rounds toward zero, as ONNX's integer Div does.
Expr TruncDiv(Expr a, Expr b);
// Has the sign of `b`, as ONNX's integer Mod does.
Expr FloorMod(Expr a, Expr b);
// The polynomial q with q * b == a, if there is one.
std::optional<Expr> ExactQuotient(Expr a, Expr b);

Expr Min(Expr a, Expr b);
Expr Max(Expr a, Expr b);
Expr Abs(Expr a);
// The dim that broadcasting gives, wherever it succeeds. Unknown for two constants that clash.
Expr Broadcast(Expr a, Expr b);

Expr Eq(Expr a, Expr b);
Expr Le(Expr a, Expr b);
Expr Lt(Expr a, Expr b);
// These take truth values.
Expr Not(Expr a);
Expr And(Expr a, Expr b);
Expr Or(Expr a, Expr b);
Expr Select(Expr condition, Expr if_true, Expr if_false);

enum class Truth : uint8_t { kFalse, kTrue, kUnknown };

Truth Prove(Expr condition);
Interval RangeOf(Expr e);
bool ProvenLe(Expr a, Expr b);
bool ProvenLt(Expr a, Expr b);
bool ProvenEqual(Expr a, Expr b);
bool ProvenEqual(std::span<const Expr> a, std::span<const Expr> b);
inline bool ProvenUnequal(Expr a, Expr b) { return ProvenLt(a, b) || ProvenLt(b, a); }

// `e` in the canonical form that all assumptions so far give it.
Expr Resolve(Expr e);
// `e` with its symbols, indices and opaque parts mapped through `leaf`.
Expr Substitute(Expr e, absl::FunctionRef<Expr(const ExprNode&)> leaf);
// Whether `part` is `e` or occurs in it.
bool Contains(Expr e, Expr part);
// The value of `e`, given its symbols' values. Unknown if `symbol` does not know one.
Expr EvaluateExpr(Expr e, absl::FunctionRef<Expr(const ExprNode&)> symbol);

std::string ToString(Expr e);
// As in "[batch,3]".
std::string ToString(std::span<const Expr> list);

inline Exprs ToExprs(std::span<const int64_t> values) { return {values.begin(), values.end()}; }
// Empty unless every entry is a constant.
std::optional<Ints> ToInts(std::span<const Expr> list);

}  // namespace onnxfold
