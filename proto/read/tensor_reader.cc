#include "proto/read/tensor_reader.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

#include "proto/errors.h"
#include "proto/fields.h"
#include "proto/tensor_fields.h"

namespace onnxfold {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are used as they lie in the file");

struct TensorMessage {
  Ints dims;
  int64_t type_code = 0;
  std::optional<std::string_view> raw;
  uint32_t typed_field = 0;
  Pieces typed;
  bool is_external = false;
  ExternalEntries external;
};

absl::Status AddTyped(const WireField& field, TensorMessage& message) {
  if (field.payload.empty() && field.number() != fields::tensor::kStringData) return absl::OkStatus();
  if (message.typed_field != 0 && message.typed_field != field.number()) {
    return BadModel("it has data in two fields");
  }
  message.typed_field = field.number();
  message.typed.push_back(field.payload);
  return absl::OkStatus();
}

absl::Status AddExternalEntry(Arena& arena, std::string_view message, ExternalEntries& entries) {
  ASSIGN_OR_RETURN(const MetadataEntry entry, ReadEntry(arena, message));
  if (entry.key == "location") entries.location = entry.value;
  if (entry.key == "offset") entries.offset = entry.value;
  if (entry.key == "length") entries.length = entry.value;
  return absl::OkStatus();
}

absl::Status ScanTensor(Arena& arena, Scanner& scanner, TensorMessage& message, StoredTensor& stored) {
  namespace f = fields::tensor;
  Joiner extra;
  absl::Status status;  // The scan goes on after an error, to find the name.
  for (WireField field; scanner.Next(field);) {
    switch (field.tag) {
      case Varint(f::kDims):
      case Delimited(f::kDims):
        status.Update(AppendVarints(field.payload, message.dims));
        break;
      case Varint(f::kType):
        message.type_code = static_cast<int32_t>(field.integer);
        break;
      case Delimited(f::kName):
        stored.name = field.payload;
        break;
      case Delimited(f::kRawData):
        message.raw = field.payload;
        break;
      case Fixed32(f::kFloatData):
      case Delimited(f::kFloatData):
      case Fixed64(f::kDoubleData):
      case Delimited(f::kDoubleData):
      case Varint(f::kInt32Data):
      case Delimited(f::kInt32Data):
      case Varint(f::kInt64Data):
      case Delimited(f::kInt64Data):
      case Varint(f::kUint64Data):
      case Delimited(f::kUint64Data):
      case Delimited(f::kStringData):
        status.Update(AddTyped(field, message));
        break;
      case Delimited(f::kExternalData):
        status.Update(AddExternalEntry(arena, field.payload, message.external));
        break;
      case Varint(f::kLocation):
        if (field.integer == 0 || field.integer == 1) message.is_external = field.integer == 1;
        break;
      case Delimited(f::kSegment):
        status.Update(BadModel("it is one segment of a larger tensor, which is not supported"));
        break;
      default:
        extra.Add(field.whole);
    }
  }
  stored.extra = extra.Finish(arena);
  status.Update(scanner.status());
  return status;
}

absl::Status SizeMismatch(int64_t held, int64_t needed, std::string_view unit, DType type, const Ints& dims) {
  return BadModel("its size is wrong: it holds ", held, " ", unit, ", but ", type, dims, " needs ", needed);
}

// From pieces that together have the layout of raw_data.
absl::StatusOr<Tensor> FromRawPieces(Source& source, DType type, const Ints& dims, int64_t needed,
                                     std::span<const std::string_view> pieces) {
  int64_t held = 0;
  for (const std::string_view piece : pieces) held += std::ssize(piece);
  if (held != needed) return SizeMismatch(held, needed, "bytes", type, dims);
  if (pieces.size() != 1) {
    Buffer joined(needed);
    char* end = joined.As<char>().data();
    for (const std::string_view piece : pieces) end = std::ranges::copy(piece, end).out;
    return Tensor::Packed(type, dims, std::move(joined).Freeze());
  }
  if (needed <= kTinyTensorBytes && BitWidth(type) >= 8) return Tensor::Copy(type, dims, pieces[0].data());
  const std::string_view file = source.file->bytes();
  source.SteppedOver(needed);
  return Tensor::Mapped(type, dims, {source.file, pieces[0].data() - file.data(), needed});
}

// A varint holds one element, or one byte of packed 2-bit or 4-bit elements.
absl::StatusOr<Tensor> FromVarints(DType type, const Ints& dims, int64_t bytes, const Pieces& pieces) {
  const bool packed = BitWidth(type) <= 4;
  const int64_t needed = packed ? bytes : *ElementCount(dims);
  int64_t held = 0;
  for (const std::string_view piece : pieces) {
    held += std::ranges::count_if(piece, [](char byte) { return static_cast<uint8_t>(byte) < 0x80; });
  }
  if (held != needed) return SizeMismatch(held, needed, "values", type, dims);
  const size_t width = ElementWidth(type);
  Buffer elements(needed * width);
  std::byte* next = elements.data();
  for (std::string_view piece : pieces) {
    for (int64_t value = 0; !piece.empty(); next += width) {
      if (!TakeVarint(piece, value)) return MalformedError();
      if (type == DType::kBool) value = value != 0 ? 1 : 0;
      if (BitWidth(type) == 6) value &= 0x3F;
      std::memcpy(next, &value, width);
    }
  }
  Bytes frozen = std::move(elements).Freeze();
  return packed ? Tensor::Packed(type, dims, std::move(frozen))
                : Tensor::Owned(type, dims, std::move(frozen));
}

absl::StatusOr<Tensor> MakeTensor(Source& source, const TensorMessage& message) {
  namespace f = fields::tensor;
  const DType type = DTypeFromCode(message.type_code);
  const Ints& dims = message.dims;
  if (type == DType::kUndefined) return BadModel("its element type, ", message.type_code, ", is unknown");
  if (dims.size() > kMaxRank) return BadModel("its rank, ", dims.size(), ", is past the limit of ", kMaxRank);
  ASSIGN_OR_RETURN(const int64_t bytes, TensorBytes(type, dims));
  const bool has_raw = message.raw.has_value() && !message.raw->empty();
  if (!message.typed.empty() && has_raw) return BadModel("it has data in two fields");
  if (!message.typed.empty() && message.typed_field != TypedField(type)) {
    return BadModel("its data is in a field that is not for the type ", type);
  }
  if (type == DType::kString) {
    if (has_raw || message.is_external) return BadModel("strings cannot be raw or external data");
    const int64_t count = *ElementCount(dims);
    if (std::ssize(message.typed) != count) {
      return SizeMismatch(std::ssize(message.typed), count, "strings", type, dims);
    }
    return Tensor::Copy(type, dims, message.typed.data());
  }
  if (message.is_external) {
    if (has_raw || !message.typed.empty()) return BadModel("it has both external data and data of its own");
    return source.external(message.external, type, dims);
  }
  if (has_raw) return FromRawPieces(source, type, dims, bytes, {&*message.raw, 1});
  if (message.typed.empty() || message.typed_field == f::kFloatData ||
      message.typed_field == f::kDoubleData) {
    return FromRawPieces(source, type, dims, bytes, message.typed);
  }
  return FromVarints(type, dims, bytes, message.typed);
}

}  // namespace

absl::Status ReadTensor(Source& source, Scanner scanner, StoredTensor& stored) {
  TensorMessage message;
  const absl::Status scanned = ScanTensor(source.model.arena, scanner, message, stored);
  absl::StatusOr<Tensor> tensor = scanned.ok() ? MakeTensor(source, message) : scanned;
  if (!tensor.ok()) {
    return Within(stored.name.empty() ? "tensor" : Cat("tensor '", stored.name, "'"), tensor.status());
  }
  stored.tensor = *std::move(tensor);
  // Or each use of the name would bring back pages of the weight.
  if (stored.tensor.range() != nullptr) stored.name = source.model.arena.Save(stored.name);
  return absl::OkStatus();
}

std::optional<StoredTensor> ReadOpaqueTensor(Source& source, std::string_view bytes) {
  Arena& arena = source.model.arena;
  if (source.model.ir_version <= kNewestIrVersion) return std::nullopt;
  Scanner scanner(bytes);
  TensorMessage message;
  StoredTensor stored;
  // External data could not be moved along, because its size is not known.
  if (!ScanTensor(arena, scanner, message, stored).ok() || message.is_external || message.type_code <= 0 ||
      DTypeFromCode(message.type_code) != DType::kUndefined) {
    return std::nullopt;
  }
  Joiner rest;
  Scanner again(bytes);
  for (WireField field; again.Next(field);) {
    if (field.tag != Delimited(fields::tensor::kName)) rest.Add(field.whole);
  }
  stored.extra = rest.Finish(arena);
  return stored;
}

absl::Status ReadSparseTensor(Source& source, Scanner scanner, SparseTensor& sparse) {
  namespace f = fields::sparse;
  Pieces values;
  Pieces indices;
  Ints dims;
  Joiner extra;
  for (WireField field; scanner.Next(field);) {
    if (field.tag == Delimited(f::kValues)) {
      values.push_back(field.payload);
    } else if (field.tag == Delimited(f::kIndices)) {
      indices.push_back(field.payload);
    } else if (field.tag == Varint(f::kDims) || field.tag == Delimited(f::kDims)) {
      RETURN_IF_ERROR(AppendVarints(field.payload, dims));
    } else {
      extra.Add(field.whole);
    }
  }
  RETURN_IF_ERROR(scanner.status());
  RETURN_IF_ERROR(ReadTensor(source, Scanner(values), sparse.values));
  // One without values needs no indices.
  if (!indices.empty() || sparse.values.tensor.count() > 0) {
    RETURN_IF_ERROR(ReadTensor(source, Scanner(indices), sparse.indices));
  }
  const absl::Status shape = dims.size() > kMaxRank ? BadModel("its rank is past the limit of ", kMaxRank)
                                                    : ElementCount(dims).status();
  if (!shape.ok()) return Within(Cat("sparse tensor '", sparse.values.name, "'"), shape);
  sparse.dims = source.model.arena.SaveArray<int64_t>(dims);
  sparse.extra = extra.Finish(source.model.arena);
  return absl::OkStatus();
}

absl::StatusOr<MetadataEntry> ReadEntry(Arena& arena, std::string_view message) {
  MetadataEntry entry;
  Joiner extra;
  Scanner scanner(message);
  for (WireField field; scanner.Next(field);) {
    if (field.tag == Delimited(fields::entry::kKey)) {
      entry.key = field.payload;
    } else if (field.tag == Delimited(fields::entry::kValue)) {
      entry.value = field.payload;
    } else {
      extra.Add(field.whole);
    }
  }
  RETURN_IF_ERROR(scanner.status());
  entry.extra = extra.Finish(arena);
  return entry;
}

}  // namespace onnxfold
