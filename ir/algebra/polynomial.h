// A sum of products that is being worked on, and is in no pool yet.
#pragma once

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "ir/expr_pool.h"

namespace onnxfold {

// The atoms of a product, sorted by id, with repeats.
using Atoms = absl::InlinedVector<Expr, 4>;

inline bool IsOlder(Expr a, Expr b) { return a.node()->id < b.node()->id; }
// Of a term's factor. The constant 1 has none.
Atoms AtomsOf(Expr factor);
Expr ProductOf(std::span<const Expr> atoms);
// `factor` without the atoms of `divisor`, or Unknown if it lacks one.
Expr WithoutAtoms(Expr factor, Expr divisor);
// The atoms that two factors share, as a factor.
Expr SharedAtoms(Expr a, Expr b);

// No coefficient is 0 or INT64_MIN, so each can be negated.
struct Polynomial {
  Polynomial() = default;
  explicit Polynomial(Expr e) { Add(e); }
  static Polynomial Difference(Expr a, Expr b);

  void Add(Expr e, int64_t scale = 1);
  void Add(const Polynomial& other, int64_t scale = 1);
  // Adds scale * factor * e, where `factor` is a product of atoms or 1.
  void AddProduct(Expr e, Expr factor, int64_t scale);
  void AddConstant(int64_t value, int64_t scale = 1);
  void AddTerm(Expr factor, int64_t coefficient, int64_t scale = 1);
  Polynomial Scaled(int64_t scale) const;
  Polynomial Without(size_t term) const;

  // The greatest common divisor of the terms' coefficients, with the sign of the first.
  int64_t Content() const;
  // The atoms that all terms share, or 1.
  Expr CommonFactor() const;
  // The terms alone, over a number and a factor that divide them all.
  Polynomial TermsOver(int64_t content, Expr factor = 1) const;
  int64_t CoefficientOf(Expr factor) const;

  Expr Build() const;

  int64_t constant = 0;
  absl::InlinedVector<Term, 4> terms;  // Sorted by the factors' ids.
  bool valid = true;                   // False after an overflow or an Unknown.
};

// The atom of that kind, or what it is assumed to equal. Some operand is not constant.
Expr MakeAtom(ExprKind kind, std::initializer_list<Expr> operands);
// The divisor of a kFloorDiv by a constant, which is at least 2. Otherwise 0.
int64_t ConstantDivisorOf(Expr e);

}  // namespace onnxfold
