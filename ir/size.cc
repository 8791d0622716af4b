#include "ir/size.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/status_macros.h"

namespace onnxfold {
namespace {

absl::Status Overflow(std::span<const int64_t> dims) {
  return absl::InvalidArgumentError(
      absl::StrCat("shape [", absl::StrJoin(dims, ","), "] is too large: its size overflows 64 bits"));
}

}  // namespace

absl::StatusOr<int64_t> ElementCount(std::span<const int64_t> dims) {
  int64_t count = 1;
  bool empty = false;
  for (const int64_t dim : dims) {
    if (dim < 0) {
      return absl::InvalidArgumentError(
          absl::StrCat("shape [", absl::StrJoin(dims, ","), "] has a negative dim"));
    }
    empty |= dim == 0;
    if (dim != 0 && __builtin_mul_overflow(count, dim, &count)) return Overflow(dims);
  }
  return empty ? 0 : count;
}

absl::StatusOr<int64_t> TensorBytes(DType type, std::span<const int64_t> dims, const Layout& layout) {
  if (layout.alignment < 1 || layout.padding < 0 || layout.string_width < 0) {
    return absl::InvalidArgumentError("the alignment must be positive, and the padding not negative");
  }
  ASSIGN_OR_RETURN(const int64_t count, ElementCount(dims));
  using Wide = __int128;
  Wide bytes =
      type == DType::kString ? Wide{count} * layout.string_width : (Wide{count} * BitWidth(type) + 7) / 8;
  if (layout.alignment > 1 || layout.padding > 0) {
    bytes = (bytes + layout.alignment - 1) / layout.alignment * layout.alignment + layout.padding;
    if (bytes == 0) bytes = layout.alignment;
  }
  if (bytes > kInt64Max) return Overflow(dims);
  return static_cast<int64_t>(bytes);
}

}  // namespace onnxfold
