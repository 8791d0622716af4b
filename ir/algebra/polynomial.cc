#include "ir/algebra/polynomial.h"

#include <algorithm>
#include <iterator>
#include <numeric>

namespace onnxfold {
namespace {

bool AddScaled(int64_t& sum, int64_t value, int64_t scale) {
  int64_t product = 0;
  return !__builtin_mul_overflow(value, scale, &product) && !__builtin_add_overflow(sum, product, &sum);
}

Expr MultiplyFactors(Expr a, Expr b) {
  if (a == 1) return b;
  if (b == 1) return a;
  Atoms atoms;
  std::ranges::merge(AtomsOf(a), AtomsOf(b), std::back_inserter(atoms), IsOlder);
  return ProductOf(atoms);
}

Expr WithinLimits(Expr e) {
  const ExprNode& node = *e.node();
  if (node.terms.size() <= ExprPool::kMaxTerms && node.weight <= ExprPool::kMaxWeight) return e;
  return node.pool->Opaque(e);
}

size_t TermCount(Expr e) { return NodeOfKind(e, ExprKind::kSum) != nullptr ? e.node()->terms.size() : 1; }

Expr MultiplyOut(Expr a, Expr b) {
  if (b.is_constant() || (!a.is_constant() && TermCount(a) > TermCount(b))) std::swap(a, b);
  Polynomial product;
  if (a.is_constant()) {
    product.Add(b, a.value());
    return product.Build();
  }
  if (TermCount(a) * TermCount(b) > 2 * ExprPool::kMaxTerms) b = b.node()->pool->Opaque(b);
  const Polynomial left(a);
  product.Add(b, left.constant);
  for (const Term& term : left.terms) product.AddProduct(b, term.factor, term.coefficient);
  return product.Build();
}

}  // namespace

Atoms AtomsOf(Expr factor) {
  Atoms atoms;
  if (const ExprNode* product = NodeOfKind(factor, ExprKind::kProduct)) {
    for (const Term& term : product->terms) atoms.push_back(term.factor);
  } else if (factor != 1) {
    atoms.push_back(factor);
  }
  return atoms;
}

Expr ProductOf(std::span<const Expr> atoms) {
  if (atoms.size() < 2) return atoms.empty() ? Expr(1) : atoms[0];
  absl::InlinedVector<Term, 4> terms;
  for (const Expr atom : atoms) terms.push_back({1, atom});
  return atoms[0].node()->pool->Intern(ExprKind::kProduct, 0, terms);
}

Expr WithoutAtoms(Expr factor, Expr divisor) {
  if (divisor == 1) return factor;
  if (divisor == factor) return 1;
  const Atoms all = AtomsOf(factor);
  const Atoms removed = AtomsOf(divisor);
  Atoms rest;
  std::ranges::set_difference(all, removed, std::back_inserter(rest), IsOlder);
  return rest.size() + removed.size() == all.size() ? ProductOf(rest) : Expr::Unknown();
}

Expr SharedAtoms(Expr a, Expr b) {
  Atoms shared;
  std::ranges::set_intersection(AtomsOf(a), AtomsOf(b), std::back_inserter(shared), IsOlder);
  return ProductOf(shared);
}

Polynomial Polynomial::Difference(Expr a, Expr b) {
  Polynomial difference(a);
  difference.Add(b, -1);
  return difference;
}

void Polynomial::Add(Expr e, int64_t scale) { AddProduct(e, 1, scale); }

void Polynomial::Add(const Polynomial& other, int64_t scale) {
  valid &= other.valid;
  AddConstant(other.constant, scale);
  for (const Term& term : other.terms) AddTerm(term.factor, term.coefficient, scale);
}

void Polynomial::AddProduct(Expr e, Expr factor, int64_t scale) {
  if (e.is_constant()) {
    AddTerm(factor, e.value(), scale);
  } else if (!e.known()) {
    valid = false;
  } else if (const ExprNode* sum = NodeOfKind(e, ExprKind::kSum)) {
    AddTerm(factor, sum->constant, scale);
    for (const Term& term : sum->terms)
      AddTerm(MultiplyFactors(term.factor, factor), term.coefficient, scale);
  } else {
    AddTerm(MultiplyFactors(e, factor), 1, scale);
  }
}

void Polynomial::AddConstant(int64_t value, int64_t scale) { valid &= AddScaled(constant, value, scale); }

void Polynomial::AddTerm(Expr factor, int64_t coefficient, int64_t scale) {
  if (factor == 1) return AddConstant(coefficient, scale);
  if (coefficient == 0 || scale == 0) return;
  // Terms most often come in order.
  auto* place = terms.end();
  while (place != terms.begin() && !IsOlder(place[-1].factor, factor)) --place;
  if (place == terms.end()) {
    place = &terms.emplace_back(Term{0, factor});
  } else if (place->factor != factor) {
    place = terms.insert(place, {0, factor});
  }
  const bool fits = AddScaled(place->coefficient, coefficient, scale) && place->coefficient != kInt64Min;
  valid &= fits;
  if (!fits || place->coefficient == 0) terms.erase(place);
}

Polynomial Polynomial::Scaled(int64_t scale) const {
  Polynomial scaled;
  scaled.Add(*this, scale);
  return scaled;
}

Polynomial Polynomial::Without(size_t term) const {
  Polynomial rest = *this;
  rest.terms.erase(rest.terms.begin() + term);
  return rest;
}

int64_t Polynomial::Content() const {
  if (terms.empty()) return 1;
  int64_t content = 0;
  for (const Term& term : terms) content = std::gcd(content, term.coefficient);
  return terms[0].coefficient < 0 ? -content : content;
}

Expr Polynomial::CommonFactor() const {
  Expr common = terms.empty() ? Expr(1) : terms[0].factor;
  for (size_t i = 1; i < terms.size() && common != 1; ++i) common = SharedAtoms(common, terms[i].factor);
  return common;
}

Polynomial Polynomial::TermsOver(int64_t content, Expr factor) const {
  Polynomial quotient;
  quotient.valid = valid;
  for (const Term& term : terms)
    quotient.AddTerm(WithoutAtoms(term.factor, factor), term.coefficient / content);
  return quotient;
}

int64_t Polynomial::CoefficientOf(Expr factor) const {
  const auto* term = std::ranges::find(terms, factor, &Term::factor);
  return term == terms.end() ? 0 : term->coefficient;
}

Expr Polynomial::Build() const {
  if (!valid) return Expr::Unknown();
  if (terms.empty()) return constant;
  if (terms.size() == 1 && constant == 0 && terms[0].coefficient == 1) return WithinLimits(terms[0].factor);
  return WithinLimits(terms[0].factor.node()->pool->Intern(ExprKind::kSum, constant, terms));
}

Expr MakeAtom(ExprKind kind, std::initializer_list<Expr> operands) {
  absl::InlinedVector<Term, 3> terms;
  ExprPool* pool = nullptr;
  for (const Expr operand : operands) {
    if (!operand.known()) return Expr::Unknown();
    if (!operand.is_constant()) pool = operand.node()->pool;
    terms.push_back({1, operand});
  }
  if (pool == nullptr) return Expr::Unknown();
  const Expr atom = pool->Intern(kind, 0, terms);
  return atom.node()->replacement.known() ? Resolve(atom) : WithinLimits(atom);
}

int64_t ConstantDivisorOf(Expr e) {
  const ExprNode* quotient = NodeOfKind(e, ExprKind::kFloorDiv);
  return quotient != nullptr && quotient->operand(1).is_constant() ? quotient->operand(1).value() : 0;
}

Expr operator+(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) {
    int64_t sum = 0;
    return __builtin_add_overflow(a.value(), b.value(), &sum) ? Expr::Unknown() : sum;
  }
  if (a == 0 || b == 0) return a == 0 ? b : a;
  Polynomial sum(a);
  sum.Add(b);
  return sum.Build();
}

Expr operator-(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) {
    int64_t difference = 0;
    return __builtin_sub_overflow(a.value(), b.value(), &difference) ? Expr::Unknown() : difference;
  }
  return b == 0 ? a : Polynomial::Difference(a, b).Build();
}

Expr operator*(Expr a, Expr b) {
  if (a.is_constant() && b.is_constant()) {
    int64_t product = 0;
    return __builtin_mul_overflow(a.value(), b.value(), &product) ? Expr::Unknown() : product;
  }
  if (a == 1 || b == 1) return a == 1 ? b : a;
  if (!a.known() || !b.known()) return Expr::Unknown();
  return ExprPool::Remembered(Memo::kProduct, a, b, [=] { return MultiplyOut(a, b); });
}

Expr Product(std::span<const Expr> factors) {
  Expr number = 1;
  Expr symbolic = 1;
  for (const Expr factor : factors) {
    Expr& part = factor.is_constant() ? number : symbolic;
    part = part * factor;
  }
  return number * symbolic;
}

}  // namespace onnxfold
