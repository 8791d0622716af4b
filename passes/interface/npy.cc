#include "passes/interface/npy.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "ir/status_macros.h"
#include "ir/text.h"
#include "passes/interface/input_shapes.h"
#include "passes/interface/name_list.h"

namespace onnxfold {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

constexpr std::pair<std::string_view, DType> kNpyTypes[] = {
    {"b1", DType::kBool},      {"i1", DType::kInt8},       {"i2", DType::kInt16},  {"i4", DType::kInt32},
    {"i8", DType::kInt64},     {"u1", DType::kUint8},      {"u2", DType::kUint16}, {"u4", DType::kUint32},
    {"u8", DType::kUint64},    {"f2", DType::kFloat16},    {"f4", DType::kFloat},  {"f8", DType::kDouble},
    {"c8", DType::kComplex64}, {"c16", DType::kComplex128}};

struct NpyHeader {
  DType type = DType::kUndefined;
  bool big_endian = false;
  bool column_major = false;
  Ints dims;
};

absl::Status DamagedHeader() { return absl::InvalidArgumentError("its .npy header is damaged"); }

// What follows a key of the header, which is a Python dict.
absl::StatusOr<std::string_view> AfterKey(std::string_view header, std::string_view key) {
  size_t at = header.find(Cat("'", key, "'"));
  if (at == std::string_view::npos) at = header.find(Cat("\"", key, "\""));
  if (at == std::string_view::npos) return DamagedHeader();
  const std::string_view rest = Trimmed(header.substr(at + key.size() + 2));
  if (!rest.starts_with(':')) return DamagedHeader();
  return Trimmed(rest.substr(1));
}

absl::StatusOr<Ints> ParseNpyShape(std::string_view text) {
  const size_t end = text.find(')');
  if (!text.starts_with('(') || end == std::string_view::npos) return DamagedHeader();
  std::vector<std::string_view> entries = SplitAt(text.substr(1, end - 1), ',');
  if (entries.back().empty()) entries.pop_back();
  if (std::ssize(entries) > kMaxRank)
    return absl::InvalidArgumentError(Cat("it has more than ", kMaxRank, " dims"));
  Ints dims;
  for (const std::string_view entry : entries) {
    const absl::StatusOr<int64_t> size = ParseDimSize(entry);
    if (!size.ok()) return DamagedHeader();
    dims.push_back(*size);
  }
  return dims;
}

absl::StatusOr<NpyHeader> ParseNpyHeader(std::string_view text) {
  ASSIGN_OR_RETURN(const std::string_view descr, AfterKey(text, "descr"));
  ASSIGN_OR_RETURN(const std::string_view order, AfterKey(text, "fortran_order"));
  ASSIGN_OR_RETURN(const std::string_view shape, AfterKey(text, "shape"));
  if (!order.starts_with("True") && !order.starts_with("False")) return DamagedHeader();
  NpyHeader header = {.column_major = order.starts_with("True")};
  ASSIGN_OR_RETURN(header.dims, ParseNpyShape(shape));
  // A quote, the byte order, the type and a quote.
  for (const auto& [code, type] : kNpyTypes) {
    if (descr.size() < code.size() + 3 || descr.substr(2, code.size()) != code ||
        descr[code.size() + 2] != descr[0])
      continue;
    header.type = type;
    header.big_endian = descr[1] == '>';
    return header;
  }
  return absl::InvalidArgumentError("it holds neither numbers nor bools");
}

// In row-major order and our byte order, with each bool 0 or 1.
Bytes NormalisedElements(const NpyHeader& header, int64_t count, const std::byte* source) {
  const int64_t width = ElementWidth(header.type);
  const bool is_complex = header.type == DType::kComplex64 || header.type == DType::kComplex128;
  const int64_t part = is_complex ? width / 2 : width;
  Buffer buffer(static_cast<size_t>(count * width));
  for (int64_t i = 0; i < count; ++i) {
    int64_t from = header.column_major ? 0 : i;
    int64_t rest = i;
    for (size_t axis = header.dims.size(); header.column_major && axis-- > 0; rest /= header.dims[axis]) {
      from = from * header.dims[axis] + rest % header.dims[axis];
    }
    std::byte* element = buffer.data() + i * width;
    std::memcpy(element, source + from * width, static_cast<size_t>(width));
    for (int64_t at = 0; header.big_endian && at < width; at += part)
      std::reverse(element + at, element + at + part);
    if (header.type == DType::kBool && *element != std::byte{0}) *element = std::byte{1};
  }
  return std::move(buffer).Freeze();
}

}  // namespace

absl::StatusOr<Tensor> ReadNpy(const std::shared_ptr<const MappedFile>& file) {
  std::string_view rest = file->bytes();
  if (rest.starts_with("PK"))
    return absl::InvalidArgumentError("it is an archive; save one array with numpy.save");
  if (!rest.starts_with(kNpyMagic) || rest.size() < 12)
    return absl::InvalidArgumentError("it is not an .npy file");
  const int version = static_cast<unsigned char>(rest[kNpyMagic.size()]);
  if (version < 1 || version > 3)
    return absl::InvalidArgumentError(Cat("version ", version, " of .npy is not known"));
  rest.remove_prefix(kNpyMagic.size() + 2);
  const size_t length_bytes = version == 1 ? 2 : 4;
  size_t length = 0;
  for (size_t i = length_bytes; i-- > 0;) length = length << 8 | static_cast<unsigned char>(rest[i]);
  rest.remove_prefix(length_bytes);
  if (length > rest.size()) return DamagedHeader();
  ASSIGN_OR_RETURN(const NpyHeader header, ParseNpyHeader(rest.substr(0, length)));
  rest.remove_prefix(length);

  ASSIGN_OR_RETURN(const int64_t count, ElementCount(header.dims));
  if (SaturatingMul(count, ElementWidth(header.type)) != std::ssize(rest)) {
    return absl::InvalidArgumentError(
        Cat("it has ", rest.size(), " bytes of data for ", header.type, header.dims));
  }
  const auto* data = reinterpret_cast<const std::byte*>(rest.data());
  if (header.big_endian || header.column_major || header.type == DType::kBool) {
    return Tensor::Owned(header.type, header.dims, NormalisedElements(header, count, data));
  }
  return Tensor::Packed(header.type, header.dims, Bytes(data, rest.size(), file));
}

}  // namespace onnxfold
