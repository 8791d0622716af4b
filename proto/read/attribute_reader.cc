#include "proto/read/attribute_reader.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "proto/errors.h"
#include "proto/fields.h"
#include "proto/read/tensor_reader.h"

namespace onnxfold {
namespace {

constexpr uint32_t BitFor(AttributeType type) { return uint32_t{1} << static_cast<int>(type); }

struct AttributeMessage {
  int32_t type_code = 0;
  uint32_t held = 0;  // The bit of each type whose field is there.
  absl::InlinedVector<float, 8> floats;
  absl::InlinedVector<int64_t, 8> ints;
  Pieces parts;  // Of the one field that holds messages or a list of strings.
  Joiner extra;
};

// The type whose value a field holds, if it holds one.
AttributeType TypeHeldBy(uint32_t tag) {
  namespace f = fields::attribute;
  switch (tag) {
    case Fixed32(f::kFloat):
      return AttributeType::kFloat;
    case Varint(f::kInt):
      return AttributeType::kInt;
    case Delimited(f::kString):
      return AttributeType::kString;
    case Delimited(f::kTensor):
      return AttributeType::kTensor;
    case Delimited(f::kGraph):
      return AttributeType::kGraph;
    case Fixed32(f::kFloats):
    case Delimited(f::kFloats):
      return AttributeType::kFloats;
    case Varint(f::kInts):
    case Delimited(f::kInts):
      return AttributeType::kInts;
    case Delimited(f::kStrings):
      return AttributeType::kStrings;
    case Delimited(f::kTensors):
      return AttributeType::kTensors;
    case Delimited(f::kGraphs):
      return AttributeType::kGraphs;
    case Delimited(f::kSparseTensor):
      return AttributeType::kSparseTensor;
    case Delimited(f::kSparseTensors):
      return AttributeType::kSparseTensors;
    default:
      return AttributeType::kUndefined;
  }
}

absl::Status AddValueField(const WireField& field, AttributeType type, AttributeMessage& message,
                           Attribute& attribute) {
  bool is_default = false;  // Some writers set every scalar field, whatever the type.
  if (type == AttributeType::kFloat) {
    std::memcpy(&attribute.f, field.payload.data(), sizeof(float));
    is_default = attribute.f == 0;
  } else if (type == AttributeType::kInt) {
    attribute.i = field.integer;
    is_default = attribute.i == 0;
  } else if (type == AttributeType::kString) {
    attribute.s = field.payload;
    is_default = attribute.s.empty();
  } else if (type == AttributeType::kInts) {
    RETURN_IF_ERROR(AppendVarints(field.payload, message.ints));
    is_default = message.ints.empty();
  } else if (type == AttributeType::kFloats) {
    if (field.payload.size() % sizeof(float) != 0) return MalformedError();
    for (size_t at = 0; at < field.payload.size(); at += sizeof(float)) {
      std::memcpy(&message.floats.emplace_back(), &field.payload[at], sizeof(float));
    }
    is_default = message.floats.empty();
  } else {
    message.parts.push_back(field.payload);
  }
  if (!is_default) message.held |= BitFor(type);
  attribute.type = type;
  return absl::OkStatus();
}

absl::Status ScanAttribute(Scanner scanner, AttributeMessage& message, Attribute& attribute) {
  namespace f = fields::attribute;
  for (WireField field; scanner.Next(field);) {
    if (field.tag == Delimited(f::kName)) {
      attribute.name = field.payload;
    } else if (field.tag == Varint(f::kType)) {
      message.type_code = static_cast<int32_t>(field.integer);
    } else if (field.tag == Delimited(f::kReference)) {
      attribute.reference = field.payload;
    } else if (const AttributeType type = TypeHeldBy(field.tag); type != AttributeType::kUndefined) {
      RETURN_IF_ERROR(AddValueField(field, type, message, attribute));
    } else {
      message.extra.Add(field.whole);
    }
  }
  return scanner.status();
}

// Without a stated type, `attribute` keeps that of its value.
absl::Status SettleType(const AttributeMessage& message, int64_t ir_version, Attribute& attribute) {
  const int32_t last = ir_version > kNewestIrVersion ? 31 : static_cast<int32_t>(AttributeType::kTypeProtos);
  if (message.type_code < 0 || message.type_code > last) {
    return BadModel("its type, ", message.type_code, ", is unknown");
  }
  if (message.type_code != 0) attribute.type = static_cast<AttributeType>(message.type_code);
  if (attribute.type == AttributeType::kUndefined && attribute.reference.empty()) {
    return BadModel("it has no type and no value");
  }
  if (const uint32_t stray = message.held & ~BitFor(attribute.type); stray != 0) {
    return BadModel("its type is ", AttributeTypeName(attribute.type), ", but it holds a value of the type ",
                    AttributeTypeName(static_cast<AttributeType>(std::countr_zero(stray))));
  }
  return absl::OkStatus();
}

// Makes one item of each part, or of all of them together for a singular field.
template <typename Item, typename Make>
absl::Status ReadItems(Arena& arena, const Pieces& parts, bool singular, std::span<Item const>& items,
                       const Make& make) {
  if (singular && parts.empty()) return BadModel("it has no value");
  absl::InlinedVector<Item, 1> made(singular ? 1 : parts.size());
  for (size_t i = 0; i < made.size(); ++i)
    RETURN_IF_ERROR(make(singular ? parts : Pieces{parts[i]}, made[i]));
  items = arena.SaveArray<Item>(made);
  return absl::OkStatus();
}

absl::Status ReadAttribute(Source& source, std::string_view bytes, Function* function, Attribute& attribute,
                           std::vector<UnreadGraph>& unread) {
  Arena& arena = source.model.arena;
  AttributeMessage message;
  RETURN_IF_ERROR(ScanAttribute(Scanner(bytes), message, attribute));
  RETURN_IF_ERROR(SettleType(message, source.model.ir_version, attribute));
  attribute.extra = message.extra.Finish(arena);
  if (!attribute.reference.empty()) {
    return function != nullptr ? absl::OkStatus()
                               : BadModel("it refers to '", attribute.reference, "' outside a function");
  }
  switch (const AttributeType type = attribute.type) {
    case AttributeType::kFloats:
      attribute.floats = arena.SaveArray<float>(message.floats);
      return absl::OkStatus();
    case AttributeType::kInts:
      attribute.ints = arena.SaveArray<int64_t>(message.ints);
      return absl::OkStatus();
    case AttributeType::kStrings:
      attribute.strings = arena.SaveArray<std::string_view>(message.parts);
      return absl::OkStatus();
    case AttributeType::kTensor:
    case AttributeType::kTensors:
      return ReadItems(arena, message.parts, type == AttributeType::kTensor, attribute.tensors,
                       [&](const Pieces& pieces, const StoredTensor*& item) {
                         auto* stored = arena.New<StoredTensor>();
                         item = stored;
                         return ReadTensor(source, Scanner(pieces), *stored);
                       });
    case AttributeType::kSparseTensor:
    case AttributeType::kSparseTensors:
      return ReadItems(arena, message.parts, type == AttributeType::kSparseTensor, attribute.sparse_tensors,
                       [&](const Pieces& pieces, const SparseTensor*& item) {
                         auto* sparse = arena.New<SparseTensor>();
                         item = sparse;
                         return ReadSparseTensor(source, Scanner(pieces), *sparse);
                       });
    case AttributeType::kGraph:
    case AttributeType::kGraphs:
      return ReadItems(arena, message.parts, type == AttributeType::kGraph, attribute.graphs,
                       [&](const Pieces& pieces, Graph*& item) {
                         item = source.model.NewGraph(function);
                         unread.push_back({item, pieces});
                         return absl::OkStatus();
                       });
    default:
      return absl::OkStatus();
  }
}

}  // namespace

absl::Status ReadAttributes(Source& source, std::span<const std::string_view> messages, Function* function,
                            std::vector<Attribute>& attributes, std::vector<UnreadGraph>& unread) {
  attributes.clear();
  for (const std::string_view message : messages) {
    Attribute& attribute = attributes.emplace_back();
    const absl::Status status = ReadAttribute(source, message, function, attribute, unread);
    if (!status.ok()) return Within(Cat("attribute '", attribute.name, "'"), status);
  }
  if (attributes.size() < 2) return absl::OkStatus();
  absl::InlinedVector<std::string_view, 8> names;
  for (const Attribute& attribute : attributes) names.push_back(attribute.name);
  std::ranges::sort(names);
  const auto* twice = std::ranges::adjacent_find(names);
  return twice == names.end() ? absl::OkStatus() : BadModel("it has the attribute '", *twice, "' twice");
}

Tensor ConstantValue(const Attribute& attribute) {
  const auto is = [&](std::string_view name, AttributeType type) {
    return attribute.type == type && attribute.name == name && attribute.reference.empty();
  };
  const auto list = [](DType type, auto items) {
    return Tensor::Copy(type, std::array<int64_t, 1>{std::ssize(items)}, items.data());
  };
  if (is("value", AttributeType::kTensor)) return attribute.tensors[0]->tensor;
  if (is("value_int", AttributeType::kInt)) return Tensor::Copy(DType::kInt64, {}, &attribute.i);
  if (is("value_float", AttributeType::kFloat)) return Tensor::Copy(DType::kFloat, {}, &attribute.f);
  if (is("value_string", AttributeType::kString)) return Tensor::Copy(DType::kString, {}, &attribute.s);
  if (is("value_ints", AttributeType::kInts)) return list(DType::kInt64, attribute.ints);
  if (is("value_floats", AttributeType::kFloats)) return list(DType::kFloat, attribute.floats);
  if (is("value_strings", AttributeType::kStrings)) return list(DType::kString, attribute.strings);
  return {};
}

std::string_view AttributeTypeName(AttributeType type) {
  static constexpr std::array<std::string_view, 15> kNames = {
      "UNDEFINED", "FLOAT",   "INT",    "STRING",        "TENSOR",         "GRAPH",      "FLOATS",     "INTS",
      "STRINGS",   "TENSORS", "GRAPHS", "SPARSE_TENSOR", "SPARSE_TENSORS", "TYPE_PROTO", "TYPE_PROTOS"};
  const auto index = static_cast<size_t>(type);
  return kNames[index < kNames.size() ? index : 0];
}

}  // namespace onnxfold
