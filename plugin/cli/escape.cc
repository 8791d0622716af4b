#include "plugin/cli/escape.h"

#include <array>
#include <bit>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace onnxfold::cli {
namespace {

// The bytes of the first character of `text`, or 0 if it must be escaped.
size_t PrintableLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  // The first entry also leaves out the C1 controls.
  constexpr std::array<char32_t, 3> kLeastOfLength = {0xa0, 0x800, 0x10000};
  const auto within = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool valid = within(kLeastOfLength[length - 2], 0x10ffff) && !within(0xd800, 0xdfff);
  const bool reorders =
      code == 0x61c || within(0x200e, 0x200f) || within(0x2028, 0x202e) || within(0x2066, 0x2069);
  return valid && !reorders ? length : 0;
}

}  // namespace

std::string EscapeForTerminal(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    if (const size_t length = PrintableLength(text)) {
      escaped += text.substr(0, length);
      text.remove_prefix(length);
    } else {
      absl::StrAppendFormat(&escaped, "\\x%02x", static_cast<unsigned char>(text[0]));
      text.remove_prefix(1);
    }
  }
  return escaped;
}

std::string CodeSpan(std::string_view text) {
  // A table's row is cut into cells before code spans are looked for.
  const std::string inner = absl::StrReplaceAll(EscapeForTerminal(text), {{"|", "\\x7c"}});
  size_t longest_run = 0;
  size_t run = 0;
  for (const char c : inner) {
    run = c == '`' ? run + 1 : 0;
    longest_run = std::max(longest_run, run);
  }
  const std::string fence(longest_run + 1, '`');
  const char* gap = longest_run > 0 || inner.empty() ? " " : "";
  return fence + gap + inner + gap + fence;
}

}  // namespace onnxfold::cli
