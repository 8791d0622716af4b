// The inputs, outputs, attributes and element types that ONNX gives each op in each opset. They come from
// a generated table, since ONNX's own schemas take longer to set up than a model takes to simplify.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/graph.h"

namespace onnxfold {

// A bit for each element type of a tensor, by ONNX's number, and one for each other kind of value.
class TypeSet {
 public:
  TypeSet() = default;
  explicit TypeSet(uint32_t bits) : bits_(bits) {}

  bool Has(DType type) const { return ((bits_ >> static_cast<int>(type)) & 1) != 0; }
  // True also where the type is not known.
  bool MayHold(const Fact& fact) const;

 private:
  uint32_t bits_ = 0;
};

// An input or an output.
struct Formal {
  std::string_view name;
  bool optional = false;
  bool variadic = false;
  int variable = -1;  // Those that share one have the same type. -1 for a list of mixed types.
  TypeSet allowed;
  TypeSet runnable;  // What ONNX Runtime has a CPU kernel for.
};

struct AttributeSignature {
  bool required = false;
  bool has_default = false;
  Attribute value;  // The name and the type, and the default if there is one.
};

struct Signature {
  const AttributeSignature* attribute(std::string_view key) const;
  // Null past the last.
  const Formal* input(size_t i) const;
  const Formal* output(size_t i) const;

  int64_t since = 0;  // The opset that this version of the op came with.
  std::vector<Formal> inputs;
  std::vector<Formal> outputs;
  std::vector<AttributeSignature> attributes;
  std::vector<std::unique_ptr<Ints>> lists;  // Which the defaults point to.
};

// Whether the table covers the domain: ONNX's own, or ai.onnx.ml.
bool HasSignatures(std::string_view domain);
// Null if that opset does not have the op, or has it only as deprecated.
std::unique_ptr<const Signature> FindSignature(std::string_view domain, std::string_view name, int64_t opset);

// Why the node does not fit, as in "input 0 cannot be bool". Types that are not known fit.
std::optional<std::string> SignatureFault(const Signature& signature, const Node& node);
// Whether ONNX Runtime has a kernel for the node's types, as far as they are known.
bool IsRunnable(const Signature& signature, const Node& node);
// Whether leaving the attribute out would mean the same.
bool IsDefault(const Signature& signature, const Attribute& attribute);

}  // namespace onnxfold
