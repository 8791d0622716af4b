// Joins and hashes text. Debian's abseil has a string_view of its own, so StrCat rejects std's.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "ir/dtype.h"
#include "ir/expr.h"

namespace onnxfold {

template <typename T>
void AppendPiece(std::string& text, const T& piece) {
  if constexpr (std::is_arithmetic_v<T>) {
    absl::StrAppend(&text, piece);
  } else if constexpr (std::is_same_v<T, DType>) {
    text += DTypeName(piece);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    text += std::string_view(piece);
  } else if constexpr (std::is_same_v<T, absl::string_view>) {
    text.append(piece.data(), piece.size());
  } else if constexpr (std::is_convertible_v<const T&, std::span<const int64_t>>) {
    text += ToString(ToExprs(piece));
  } else {
    text += ToString(piece);
  }
}

// For tables of many names. With Debian's abseil, std's string_view would get std's slower hash.
struct TextHash {
  size_t operator()(std::string_view text) const {
    return absl::Hash<absl::string_view>()({text.data(), text.size()});
  }
};

// Takes text, numbers, element types, lists of numbers, and whatever has a ToString.
template <typename... Pieces>
std::string Cat(const Pieces&... pieces) {
  std::string text;
  (AppendPiece(text, pieces), ...);
  return text;
}

}  // namespace onnxfold
