// A node's named, typed parameters.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ir/tensor.h"

namespace onnxfold {

class Arena;
class Graph;

// Numbered as ONNX numbers them.
enum class AttributeType : uint8_t {
  kUndefined = 0,
  kFloat = 1,
  kInt = 2,
  kString = 3,
  kTensor = 4,
  kGraph = 5,
  kFloats = 6,
  kInts = 7,
  kStrings = 8,
  kTensors = 9,
  kGraphs = 10,
  kSparseTensor = 11,
  kSparseTensors = 12,
  kTypeProto = 13,
  kTypeProtos = 14,
};

// A tensor with what its message held besides the data.
struct StoredTensor {
  Tensor tensor;
  std::string_view name;
  std::string_view extra;  // Here and elsewhere: the fields that nothing reads, encoded, to be written back.
};

struct SparseTensor {
  StoredTensor values;
  StoredTensor indices;
  std::span<const int64_t> dims;
  std::string_view extra;
};

// Plain data. Everything that it points to lives in the model's arena or in a mapped file.
struct Attribute {
  std::string_view name;
  AttributeType type = AttributeType::kUndefined;
  float f = 0;
  int64_t i = 0;
  std::string_view s;
  std::span<const float> floats;
  std::span<const int64_t> ints;
  std::span<const std::string_view> strings;
  // The singular types have one entry here.
  std::span<const StoredTensor* const> tensors;
  std::span<const SparseTensor* const> sparse_tensors;
  std::span<Graph* const> graphs;
  // Inside a function: the caller's attribute that gives the value.
  std::string_view reference;
  // Includes the value of the kTypeProto types.
  std::string_view extra;
};

const Attribute* FindAttribute(std::span<const Attribute> attributes, std::string_view name);
// The same type and bits. Graphs are equal only to themselves.
bool SameValue(const Attribute& a, const Attribute& b);
size_t HashValue(const Attribute& attribute);
// A copy whose name, text and lists live in the arena.
Attribute SaveAttribute(Arena& arena, Attribute attribute);

}  // namespace onnxfold
