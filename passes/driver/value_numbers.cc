#include "passes/driver/value_numbers.h"

#include <algorithm>
#include <bit>

#include "absl/hash/hash.h"

namespace onnxfold {
namespace {

// Exporters differ in whether they write an attribute that has its default.
bool IsSpelledDefault(const Signature* signature, const Attribute& attribute) {
  return signature != nullptr && IsDefault(*signature, attribute);
}

bool HasAttributesOf(const Node& node, const Node& other, const Signature* signature) {
  return std::ranges::all_of(other.attributes, [&](const Attribute& attribute) {
    const Attribute* own = node.attribute(attribute.name);
    return own != nullptr ? SameValue(*own, attribute) : IsSpelledDefault(signature, attribute);
  });
}

size_t HashNode(const Node& node, bool commutative, const Signature* signature) {
  size_t hash = absl::HashOf(node.op, node.outputs().size());
  if (commutative) {
    hash += absl::HashOf(node.input(0)) + absl::HashOf(node.input(1));
  } else {
    for (const Value* input : node.inputs()) hash = absl::HashOf(hash, input);
  }
  for (const Attribute& attribute : node.attributes) {
    if (!IsSpelledDefault(signature, attribute)) hash += HashValue(attribute);
  }
  return hash;
}

bool AreTwins(const Node& a, const Node& b, bool commutative, const Signature* signature) {
  if (a.op != b.op || a.inputs().size() != b.inputs().size()) return false;
  const bool swapped = commutative && a.input(0) == b.input(1) && a.input(1) == b.input(0);
  const auto same_presence = [](const Value* x, const Value* y) { return (x == nullptr) == (y == nullptr); };
  return (swapped || std::ranges::equal(a.inputs(), b.inputs())) &&
         std::ranges::equal(a.outputs(), b.outputs(), same_presence) && HasAttributesOf(a, b, signature) &&
         HasAttributesOf(b, a, signature);
}

bool HoldTheSame(const Fact& a, const Fact& b) {
  return a.dtype == b.dtype && a.dims == b.dims && a.elements == b.elements && a.formula == b.formula &&
         a.denominator == b.denominator && a.splat.Equals(b.splat);
}

uint64_t KeyIn(const Graph* graph, size_t hash) {
  return std::rotl(uint64_t{reinterpret_cast<uintptr_t>(graph)}, 32) ^ hash;
}

}  // namespace

Node* ValueNumbers::Twin(Node& node, const Signature* signature) {
  const bool commutative = node.Has(kCommutative) && node.inputs().size() == 2;
  const size_t hash = HashNode(node, commutative, signature);
  const auto matches = [&](const Node* other) {
    return other != nullptr && other != &node && !other->is_erased() &&
           AreTwins(node, *other, commutative, signature);
  };
  for (const Graph* outer = node.graph()->parent(); outer != nullptr; outer = outer->parent()) {
    const auto found = nodes_.find(KeyIn(outer, hash));
    if (found == nodes_.end() || !matches(found->second) || found->second->graph() != outer) continue;
    if (found->second->IsBefore(*AncestorIn(*outer, &node))) return found->second;
  }
  Node*& entry = nodes_[KeyIn(node.graph(), hash)];
  Node* twin = matches(entry) && entry->graph() == node.graph() ? entry : nullptr;
  if (twin == nullptr || node.IsBefore(*twin)) entry = &node;
  return twin;
}

Value* ValueNumbers::Equal(Value& value) {
  const Fact& fact = value.fact;
  if (fact.elements.empty() && !fact.formula.known() && !fact.splat) return nullptr;
  const size_t hash = absl::HashOf(fact.dtype, fact.dims, fact.elements, fact.formula,
                                   fact.splat ? fact.splat.SampleHash() : 0);
  const auto matches = [&](const Value* other) {
    return other != nullptr && other != &value &&
           (other->producer == nullptr || !other->producer->is_erased()) && HoldTheSame(fact, other->fact);
  };
  for (const Graph* outer = value.graph->parent(); outer != nullptr; outer = outer->parent()) {
    const auto found = values_.find(KeyIn(outer, hash));
    if (found == values_.end() || !matches(found->second)) continue;
    if (value.producer != nullptr && IsVisibleAt(*found->second, *value.producer)) return found->second;
  }
  Value*& entry = values_[KeyIn(value.graph, hash)];
  Value* equal = matches(entry) && entry->graph == value.graph ? entry : nullptr;
  if (equal == nullptr || value.producer == nullptr || !IsVisibleAt(*equal, *value.producer)) entry = &value;
  return equal;
}

}  // namespace onnxfold
