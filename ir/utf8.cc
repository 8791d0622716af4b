#include "ir/utf8.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "re2/re2.h"

namespace onnxfold {
namespace {

// Compiling an expression would be a measurable part of a small run.
bool IsPlain(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isprint); }

std::string ReplaceBytesOutside(const RE2& run, std::string_view text,
                                std::string (*replace)(unsigned char)) {
  std::string result;
  for (re2::StringPiece rest(text.data(), text.size()); !rest.empty();) {
    if (const char* start = rest.data(); RE2::Consume(&rest, run)) {
      result.append(start, rest.data());
    } else {
      result += replace(rest[0]);
      rest.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace

std::string AsUtf8(std::string_view text) {
  if (IsPlain(text)) return std::string(text);
  static const RE2 kCharacters(R"([^\x{d800}-\x{dfff}]+)");
  return ReplaceBytesOutside(kCharacters, text, [](unsigned char) { return std::string("\uFFFD"); });
}

std::string AsPrintable(std::string_view text) {
  if (IsPlain(text)) return std::string(text);
  static const RE2 kPrintable(
      R"([^\x00-\x1f\x7f-\x9f\x{61c}\x{200e}\x{200f}\x{2028}-\x{202e}\x{2066}-\x{2069}\x{d800}-\x{dfff}]+)");
  return ReplaceBytesOutside(kPrintable, text,
                             [](unsigned char byte) { return absl::StrFormat("\\x%02x", byte); });
}

}  // namespace onnxfold
