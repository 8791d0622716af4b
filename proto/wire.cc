#include "proto/wire.h"

#include "proto/limits.h"

namespace onnxfold {

absl::Status MalformedError() {
  return absl::InvalidArgumentError("cannot parse it as an ONNX model: it is truncated or corrupt");
}

bool Scanner::NextOfAnyForm(WireField& field) {
  for (; rest_.empty(); pieces_ = pieces_.subspan(1)) {
    if (pieces_.empty()) return false;
    rest_ = pieces_.front();
  }
  if (TakeField(field, 0) && field.tag != Tag(field.number(), WireType::kGroupEnd)) return true;
  malformed_ = true;
  rest_ = {};
  pieces_ = {};
  return false;
}

bool Scanner::TakeField(WireField& field, int group_depth) {
  const char* start = rest_.data();
  int64_t tag = 0;
  if (!TakeVarint(rest_, tag) || rest_.data() - start > 5) return false;
  // As protobuf does, this drops what a fifth byte holds past 32 bits.
  field = {.tag = static_cast<uint32_t>(tag)};
  if (field.number() == 0) return false;
  const char* payload = rest_.data();
  int64_t length = 0;
  switch (static_cast<WireType>(tag & 7)) {
    case WireType::kVarint:
      if (!TakeVarint(rest_, field.integer)) return false;
      break;
    case WireType::kFixed64:
      length = 8;
      break;
    case WireType::kFixed32:
      length = 4;
      break;
    case WireType::kDelimited:
      if (!TakeVarint(rest_, length)) return false;
      payload = rest_.data();
      break;
    case WireType::kGroupStart:
      if (!SkipGroup(field.number(), group_depth + 1)) return false;
      break;
    case WireType::kGroupEnd:
      break;
    default:
      return false;
  }
  if (length < 0 || length > std::ssize(rest_)) return false;
  rest_.remove_prefix(length);
  field.payload = {payload, rest_.data()};
  field.whole = {start, rest_.data()};
  return true;
}

bool Scanner::SkipGroup(uint32_t number, int depth) {
  for (WireField member; depth <= kMaxNesting && TakeField(member, depth);) {
    if (member.tag == Tag(member.number(), WireType::kGroupEnd)) return member.number() == number;
  }
  return false;
}

void Joiner::Add(std::string_view bytes) {
  if (run_.empty()) {
    run_ = bytes;
  } else if (copy_.empty() && run_.data() + run_.size() == bytes.data()) {
    run_ = {run_.data(), run_.size() + bytes.size()};
  } else {
    if (copy_.empty()) copy_ = run_;
    copy_ += bytes;
  }
}

std::string_view TextField(std::string_view message, uint32_t number) {
  std::string_view text;
  Scanner scanner(message);
  for (WireField field; scanner.Next(field);) {
    if (field.tag == Delimited(number)) text = field.payload;
  }
  return text;
}

}  // namespace onnxfold
