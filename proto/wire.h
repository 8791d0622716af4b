// Protobuf's wire format, read in place.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "ir/arena.h"

namespace onnxfold {

enum class WireType : uint8_t { kVarint, kFixed64, kDelimited, kGroupStart, kGroupEnd, kFixed32 };

// Tags. Readers switch on these, so that a known number with another wire type is an unknown
// field, as it is to protobuf.
constexpr uint32_t Tag(uint32_t number, WireType type) { return number << 3 | static_cast<uint32_t>(type); }
constexpr uint32_t Varint(uint32_t number) { return Tag(number, WireType::kVarint); }
constexpr uint32_t Fixed32(uint32_t number) { return Tag(number, WireType::kFixed32); }
constexpr uint32_t Fixed64(uint32_t number) { return Tag(number, WireType::kFixed64); }
constexpr uint32_t Delimited(uint32_t number) { return Tag(number, WireType::kDelimited); }

struct WireField {
  uint32_t number() const { return tag >> 3; }

  uint32_t tag = 0;
  int64_t integer = 0;  // Of a varint.
  // Without the tag and the length. That of one number is also a packed list of one.
  std::string_view payload;
  std::string_view whole;
};

// The occurrences of a singular message field, which protobuf merges into one message.
using Pieces = absl::InlinedVector<std::string_view, 1>;

// Takes a varint off the front of `bytes`. False if it is cut short or has more than ten bytes.
inline bool TakeVarint(std::string_view& bytes, int64_t& value) {
  uint64_t bits = 0;
  for (size_t i = 0; i < bytes.size() && i < 10; ++i) {
    const auto byte = static_cast<uint8_t>(bytes[i]);
    bits |= uint64_t{byte & 0x7Fu} << (7 * i);
    if (byte < 0x80) {
      bytes.remove_prefix(i + 1);
      value = static_cast<int64_t>(bits);
      return true;
    }
  }
  return false;
}

absl::Status MalformedError();

// Appends a packed list of varints.
template <typename List>
absl::Status AppendVarints(std::string_view packed, List& list) {
  for (int64_t value = 0; !packed.empty(); list.push_back(value)) {
    if (!TakeVarint(packed, value)) return MalformedError();
  }
  return absl::OkStatus();
}

// Walks over the fields of one message.
class Scanner {
 public:
  explicit Scanner(std::string_view message) : rest_(message) {}
  // `pieces` must outlive it.
  explicit Scanner(const Pieces& pieces) : pieces_(pieces) {}

  // False at the end, and at the first malformed field.
  bool Next(WireField& field) {
    // Most of a model is short strings and short messages.
    if (rest_.size() >= 2) {
      const auto tag = static_cast<uint8_t>(rest_[0]);
      const auto length = static_cast<uint8_t>(rest_[1]);
      if ((tag & 0x87) == Delimited(0) && tag != Delimited(0) && length < 0x80 &&
          length + 2u <= rest_.size()) {
        field = {.tag = tag, .payload = {rest_.data() + 2, length}, .whole = {rest_.data(), length + 2u}};
        rest_.remove_prefix(field.whole.size());
        return true;
      }
    }
    return NextOfAnyForm(field);
  }
  absl::Status status() const { return malformed_ ? MalformedError() : absl::OkStatus(); }

 private:
  bool NextOfAnyForm(WireField& field);
  bool TakeField(WireField& field, int group_depth);
  bool SkipGroup(uint32_t number, int depth);

  std::string_view rest_;
  std::span<const std::string_view> pieces_;
  bool malformed_ = false;
};

// The last value of a string field, or empty.
std::string_view TextField(std::string_view message, uint32_t number);

// Joins ranges of bytes, and copies only if they do not lie side by side.
class Joiner {
 public:
  void Add(std::string_view bytes);
  std::string_view Finish(Arena& arena) const { return copy_.empty() ? run_ : arena.Save(copy_); }

 private:
  std::string_view run_;
  std::string copy_;
};

}  // namespace onnxfold
