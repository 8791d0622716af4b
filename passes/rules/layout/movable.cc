#include "passes/rules/layout/movable.h"

#include <algorithm>

#include "passes/edit/match.h"

namespace onnxfold {

bool IsIntegerPower(const Node& node) { return node.Is("Pow") && !IsFloat(node.input(0)->fact.dtype); }

Numerics NumericsOfRebroadcast(const Node& node) {
  if (!IsFloat(node.input(0)->fact.dtype)) return Numerics::kExact;
  if (node.Is("Pow")) return Numerics::kRounds;
  return IsAnyOf(node, {"Min", "Max"}) ? Numerics::kSpecialValues : Numerics::kExact;
}

Numerics NumericsOfMove(const Node& node) {
  return node.Has(kRounds) ? Numerics::kRounds : NumericsOfRebroadcast(node);
}

bool MayFailOnAnElement(const Node& node) {
  if (node.Is("Cast")) return node.input(0)->fact.dtype == DType::kString;
  if (!IsAnyOf(node, {"Div", "Mod"}) || IsFloat(node.input(1)->fact.dtype)) return false;
  if (const std::optional<double> divisor = UniformNumber(node.input(1))) return *divisor == 0;
  const std::optional<Ints> divisors = node.input(1)->fact.IntConstants();
  return !divisors || std::ranges::count(*divisors, 0) > 0;
}

}  // namespace onnxfold
