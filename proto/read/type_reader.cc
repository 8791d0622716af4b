#include "proto/read/type_reader.h"

#include "proto/errors.h"
#include "proto/fields.h"
#include "proto/wire.h"

namespace onnxfold {
namespace {

// The member of a TypeProto's oneof that was set last.
struct TypeChoice {
  uint32_t number = 0;
  Pieces message;
  Joiner extra;
};

absl::Status ScanTypeChoice(Scanner scanner, TypeChoice& choice) {
  namespace f = fields::type;
  for (WireField field; scanner.Next(field);) {
    switch (field.tag) {
      case Delimited(f::kTensor):
      case Delimited(f::kSequence):
      case Delimited(f::kMap):
      case Delimited(f::kOpaque):
      case Delimited(f::kSparseTensor):
      case Delimited(f::kOptional):
        if (choice.number != field.number()) choice.message.clear();
        choice.number = field.number();
        choice.message.push_back(field.payload);
        break;
      default:
        choice.extra.Add(field.whole);
    }
  }
  return scanner.status();
}

absl::Status ReadDim(Arena& arena, Scanner scanner, DeclaredDim& dim) {
  Joiner extra;
  for (WireField field; scanner.Next(field);) {
    if (field.tag == Varint(fields::dim::kNumber)) {
      dim = {.form = DeclaredDim::kNumber, .number = field.integer};
    } else if (field.tag == Delimited(fields::dim::kName)) {
      dim = {.form = DeclaredDim::kName, .name = field.payload};
    } else {
      extra.Add(field.whole);
    }
  }
  dim.extra = extra.Finish(arena);
  return scanner.status();
}

absl::Status ReadTensorType(Arena& arena, Scanner scanner, DeclaredType& type) {
  Pieces shape;
  int32_t code = 0;
  for (WireField field; scanner.Next(field);) {
    if (field.tag == Varint(fields::type::kElement)) code = static_cast<int32_t>(field.integer);
    if (field.tag == Delimited(fields::type::kShape)) shape.push_back(field.payload);
  }
  RETURN_IF_ERROR(scanner.status());
  type.dtype = DTypeFromCode(code);
  if (type.dtype == DType::kUndefined && code != 0) {
    type.kind = ValueKind::kOther;
    return absl::OkStatus();
  }
  absl::InlinedVector<DeclaredDim, 6> dims;
  Scanner shape_scanner(shape);
  for (WireField field; shape_scanner.Next(field);) {
    if (field.tag != Delimited(fields::shape::kDim)) continue;
    if (dims.size() == kMaxRank) return BadModel("its rank is past the limit of ", kMaxRank);
    RETURN_IF_ERROR(ReadDim(arena, Scanner(field.payload), dims.emplace_back()));
  }
  type.ranked = !shape.empty();
  type.dims = arena.SaveArray<DeclaredDim>(dims);
  return shape_scanner.status();
}

absl::Status ReadContainerType(Arena& arena, Scanner scanner, uint32_t element_field, DeclaredType& type) {
  Pieces element;
  for (WireField field; scanner.Next(field);) {
    if (field.tag == Delimited(element_field)) element.push_back(field.payload);
  }
  RETURN_IF_ERROR(scanner.status());
  TypeChoice choice;
  RETURN_IF_ERROR(ScanTypeChoice(Scanner(element), choice));
  if (choice.number != fields::type::kTensor) return absl::OkStatus();
  return ReadTensorType(arena, Scanner(choice.message), type);
}

}  // namespace

absl::Status ReadType(Arena& arena, std::string_view message, DeclaredType& type) {
  TypeChoice choice;
  RETURN_IF_ERROR(ScanTypeChoice(Scanner(message), choice));
  type.encoded = message;
  type.type_extra = choice.extra.Finish(arena);
  switch (choice.number) {
    case 0:
      return absl::OkStatus();
    case fields::type::kTensor:
      type.kind = ValueKind::kTensor;
      return ReadTensorType(arena, Scanner(choice.message), type);
    case fields::type::kSequence:
    case fields::type::kOptional:
      type.kind = choice.number == fields::type::kSequence ? ValueKind::kSequence : ValueKind::kOptional;
      return ReadContainerType(arena, Scanner(choice.message), fields::type::kElement, type);
    case fields::type::kMap: {
      constexpr uint32_t kMapValue = 2;
      DeclaredType values;
      RETURN_IF_ERROR(ReadContainerType(arena, Scanner(choice.message), kMapValue, values));
      type.kind = ValueKind::kOther;
      type.dtype = values.dtype;
      return absl::OkStatus();
    }
    default:
      type.kind = ValueKind::kOther;
      return absl::OkStatus();
  }
}

absl::StatusOr<ValueInfo> ReadValueInfo(Source& source, std::string_view message) {
  Arena& arena = source.model.arena;
  std::string_view name;
  Joiner encoded;
  Joiner extra;
  Scanner scanner(message);
  for (WireField field; scanner.Next(field);) {
    if (field.tag == Delimited(fields::value_info::kName)) {
      name = field.payload;
    } else if (field.tag == Delimited(fields::value_info::kType)) {
      encoded.Add(field.payload);
    } else {
      extra.Add(field.whole);
    }
  }
  RETURN_IF_ERROR(scanner.status());
  const std::string_view bytes = encoded.Finish(arena);
  const DeclaredType*& shared = source.types[bytes];
  if (shared == nullptr) {
    DeclaredType type;
    const absl::Status status = ReadType(arena, bytes, type);
    if (!status.ok()) return Within(Cat("the type of '", name, "'"), status);
    shared = arena.New<DeclaredType>(type);
  }
  const std::string_view notes = extra.Finish(arena);
  if (notes.empty()) return ValueInfo{name, shared};
  auto* own = arena.New<DeclaredType>(*shared);
  own->extra = notes;
  return ValueInfo{name, own};
}

}  // namespace onnxfold
