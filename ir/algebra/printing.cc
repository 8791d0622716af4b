// Expressions as text. `/` and `%` round down, and bind as tightly as `*`.
#include <algorithm>
#include <numeric>

#include "absl/strings/ascii.h"
#include "ir/algebra/polynomial.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

// A dim's name may be any text, such as "past + seq".
bool IsOneToken(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; });
}

std::string Grouped(Expr e) {
  const std::string text = ToString(e);
  const ExprNode* node = e.node();
  const bool is_call = node != nullptr && node->kind >= ExprKind::kMin && node->kind <= ExprKind::kSelect;
  return is_call || IsOneToken(text) ? text : Cat("(", text, ")");
}

// The leaf x, if `atom` is x / k and that division is exact.
Expr ExactDividend(Expr atom) {
  const ExprNode* opaque = NodeOfKind(atom, ExprKind::kOpaque);
  if (opaque == nullptr || opaque->constant != kQuotient) return Expr::Unknown();
  const Expr dividend = opaque->operand(0).node()->operand(0);
  const Polynomial multiple(dividend.node()->replacement);
  return dividend.node()->is_leaf() && multiple.valid && multiple.constant == 0 && !multiple.terms.empty()
             ? dividend
             : Expr::Unknown();
}

// `magnitude` is positive.
std::string TermText(int64_t magnitude, Expr factor, bool leads) {
  Atoms atoms = AtomsOf(factor);
  int64_t denominator = 1;
  for (Expr& atom : atoms) {
    while (ExactDividend(atom).known()) {
      const int64_t larger = SaturatingMul(denominator, ConstantDivisorOf(atom.node()->operand(0)));
      if (larger == kInt64Max) break;
      denominator = larger;
      atom = ExactDividend(atom);
    }
  }
  const int64_t shared = std::gcd(magnitude, denominator);
  std::string text = magnitude == shared ? "" : Cat(magnitude / shared);
  const bool bare = text.empty() && atoms.size() == 1 && denominator == shared && leads;
  for (const Expr atom : atoms) {
    const bool is_quotient = atom.node()->kind == ExprKind::kFloorDiv;
    text += Cat(text.empty() ? "" : "*", bare && is_quotient ? ToString(atom) : Grouped(atom));
  }
  return denominator == shared ? text : Cat(text, "/", denominator / shared);
}

std::string SumText(Polynomial sum) {
  std::stable_partition(sum.terms.begin(), sum.terms.end(),
                        [](const Term& term) { return term.coefficient > 0; });
  std::string text;
  if (sum.terms[0].coefficient < 0 && sum.constant > 0) text = Cat(std::exchange(sum.constant, 0));
  for (const auto [coefficient, factor] : sum.terms) {
    const bool binds = coefficient > 0 || !text.empty();
    text += coefficient < 0 ? "-" : text.empty() ? "" : "+";
    text += TermText(std::abs(coefficient), factor, binds);
  }
  return sum.constant == 0 ? text : Cat(text, sum.constant > 0 ? "+" : "", sum.constant);
}

std::string CallText(std::string_view name, const ExprNode& node) {
  std::string text = Cat(name, "(");
  for (const Term& term : node.terms) text += Cat(term.factor, &term == &node.terms.back() ? ")" : ",");
  return text;
}

std::string ComparisonText(Expr difference, std::string_view relation) {
  const Polynomial sum(difference);
  Polynomial left;
  for (const Term& term : sum.terms) {
    if (term.coefficient > 0) left.terms.push_back(term);
  }
  return Cat(left.Build(), relation, left.Build() - difference);
}

}  // namespace

std::string ToString(Expr e) {
  const ExprNode* node = e.node();
  if (node == nullptr) return e.known() ? Cat(e.value()) : "?";
  switch (node->kind) {
    case ExprKind::kSymbol:
      return node->name.empty() ? Cat("_", node->id) : std::string(node->name);
    case ExprKind::kIndex:
      return Cat("_index", node->constant);
    case ExprKind::kOpaque:
      return node->constant == kTooLarge ? Cat("_", node->id) : ToString(node->operand(0));
    case ExprKind::kSum:
    case ExprKind::kProduct:
      return SumText(Polynomial(e));
    case ExprKind::kFloorDiv:
      return Cat(Grouped(node->operand(0)), "/", Grouped(node->operand(1)));
    case ExprKind::kMod:
      return Cat(Grouped(node->operand(0)), "%", Grouped(node->operand(1)));
    case ExprKind::kMin:
      return CallText("min", *node);
    case ExprKind::kMax:
      return CallText("max", *node);
    case ExprKind::kBroadcast:
      return CallText("broadcast", *node);
    case ExprKind::kSelect:
      return CallText("select", *node);
    case ExprKind::kIsNonNegative:
      return ComparisonText(node->operand(0), ">=");
    case ExprKind::kIsZero:
      return ComparisonText(node->operand(0), "==");
  }
  return "?";
}

std::string ToString(std::span<const Expr> list) {
  std::string text = "[";
  for (const Expr& e : list) text += Cat(&e == list.data() ? "" : ",", e);
  return text + "]";
}

}  // namespace onnxfold
