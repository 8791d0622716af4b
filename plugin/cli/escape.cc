#include "plugin/cli/escape.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "ir/utf8.h"

namespace onnxfold::cli {

std::string EscapeForTerminal(std::string_view text) { return AsPrintable(text); }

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
