#include "passes/rules/recompose/polynomial.h"

#include <algorithm>

#include "passes/edit/match.h"
#include "passes/edit/numbers.h"
#include "passes/edit/shapes.h"

namespace onnxfold {
namespace {

const Node* BinaryProducerOf(const Value* value) {
  const Node* node = AnyProducerOf(value);
  return node != nullptr && node->inputs().size() == 2 && node->input(0) != nullptr &&
                 node->input(1) != nullptr
             ? node
             : nullptr;
}

void CollectFactors(Value* value, int depth, Monomial& monomial) {
  constexpr int kDeepestProduct = 3;
  if (const std::optional<double> number = ScalarOf(value)) {
    monomial.coefficient *= *number;
    return;
  }
  const Node* node =
      depth == 0 || (depth < kDeepestProduct && HasOneUse(value)) ? BinaryProducerOf(value) : nullptr;
  if (node != nullptr && node->Is("Mul")) {
    CollectFactors(node->input(0), depth + 1, monomial);
    CollectFactors(node->input(1), depth + 1, monomial);
  } else if (node != nullptr && node->Is("Div") && ScalarOf(node->input(1))) {
    monomial.coefficient /= *ScalarOf(node->input(1));
    CollectFactors(node->input(0), depth + 1, monomial);
  } else {
    monomial.factors.push_back(value);
  }
}

std::optional<Cubic> Times(const Cubic& a, const Cubic& b) {
  Cubic product = {};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t k = 0; k < b.size(); ++k) {
      if (a[i] == 0 || b[k] == 0) continue;
      if (i + k >= product.size()) return std::nullopt;
      product[i + k] += a[i] * b[k];
    }
  }
  return product;
}

std::optional<Cubic> CubicWithin(const Value* value, const Value* x, int depth) {
  if (value == x) return Cubic{0, 1};
  if (const std::optional<double> number = ScalarOf(value)) return Cubic{*number};
  const Node* node = depth > 0 && HasOneUse(value) ? BinaryProducerOf(value) : nullptr;
  if (node == nullptr || !IsAnyOf(*node, {"Add", "Sub", "Mul", "Div", "Pow"})) return std::nullopt;
  std::optional<Cubic> a = CubicWithin(node->input(0), x, depth - 1);
  const std::optional<Cubic> b = a ? CubicWithin(node->input(1), x, depth - 1) : std::nullopt;
  if (!b) return std::nullopt;
  if (node->Is("Mul")) return Times(*a, *b);
  if (IsAnyOf(*node, {"Add", "Sub"})) {
    for (size_t i = 0; i < a->size(); ++i) {
      const double addend = node->Is("Add") ? (*b)[i] : -(*b)[i];
      if (!AddendsMerge((*a)[i], addend)) return std::nullopt;
      (*a)[i] += addend;
    }
    return a;
  }
  const double number = b->front();
  if (*b != Cubic{number}) return std::nullopt;
  if (node->Is("Div")) return Times(*a, {1 / number});
  const std::optional<Cubic> square = number == 2 || number == 3 ? Times(*a, *a) : std::nullopt;
  return square && number == 3 ? Times(*square, *a) : square;
}

}  // namespace

Monomial MonomialOf(Value* value) {
  Monomial monomial;
  CollectFactors(value, 0, monomial);
  return monomial;
}

std::optional<Cubic> CubicOf(const Value* value, const Value* x) {
  constexpr int kDeepestCubic = 6;
  return value != nullptr ? CubicWithin(value, x, kDeepestCubic) : std::nullopt;
}

bool IsAbout(const std::optional<Cubic>& cubic, const Cubic& wanted, DType type) {
  return cubic && std::ranges::equal(*cubic, wanted, [&](double a, double b) { return IsAbout(a, b, type); });
}

Value* BaseOfSquare(const Value* value) {
  const Node* node = HasOneUse(value) ? BinaryProducerOf(value) : nullptr;
  if (node == nullptr) return nullptr;
  const bool squares =
      node->Is("Mul") ? node->input(0) == node->input(1) : node->Is("Pow") && ScalarOf(node->input(1)) == 2.0;
  return squares && HasShapeOfOperand(*node, 0) ? node->input(0) : nullptr;
}

}  // namespace onnxfold
