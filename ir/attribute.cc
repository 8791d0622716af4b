#include "ir/attribute.h"

#include <algorithm>
#include <bit>

#include "absl/hash/hash.h"
#include "absl/types/span.h"
#include "ir/arena.h"

namespace onnxfold {
namespace {

uint32_t Bits(float value) { return std::bit_cast<uint32_t>(value); }

}  // namespace

const Attribute* FindAttribute(std::span<const Attribute> attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : &*found;
}

bool SameValue(const Attribute& a, const Attribute& b) {
  const auto same_tensor = [](const StoredTensor* x, const StoredTensor* y) {
    return x->tensor.Equals(y->tensor);
  };
  return a.type == b.type && a.i == b.i && Bits(a.f) == Bits(b.f) && a.s == b.s &&
         a.reference == b.reference && std::ranges::equal(a.ints, b.ints) &&
         std::ranges::equal(a.floats, b.floats, {}, Bits, Bits) && std::ranges::equal(a.strings, b.strings) &&
         std::ranges::equal(a.tensors, b.tensors, same_tensor) &&
         std::ranges::equal(a.sparse_tensors, b.sparse_tensors) && std::ranges::equal(a.graphs, b.graphs) &&
         (a.type < AttributeType::kTypeProto || a.extra == b.extra);
}

size_t HashValue(const Attribute& attribute) {
  return absl::HashOf(attribute.i, Bits(attribute.f), attribute.s,
                      absl::Span<const int64_t>(attribute.ints.data(), attribute.ints.size()));
}

Attribute SaveAttribute(Arena& arena, Attribute attribute) {
  attribute.name = arena.Save(attribute.name);
  attribute.s = arena.Save(attribute.s);
  attribute.floats = arena.SaveArray(attribute.floats);
  attribute.ints = arena.SaveArray(attribute.ints);
  attribute.tensors = arena.SaveArray(attribute.tensors);
  attribute.graphs = arena.SaveArray(attribute.graphs);
  std::vector<std::string_view> strings;
  strings.reserve(attribute.strings.size());
  for (const std::string_view text : attribute.strings) strings.push_back(arena.Save(text));
  attribute.strings = arena.SaveArray<std::string_view>(strings);
  return attribute;
}

}  // namespace onnxfold
