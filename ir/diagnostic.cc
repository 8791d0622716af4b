#include "ir/diagnostic.h"

#include "absl/strings/str_cat.h"

namespace onnxfold {

std::string ToString(const Diagnostic& diagnostic) {
  std::string text = absl::StrCat(diagnostic.op, " node '", diagnostic.node, "' is invalid: ");
  if (!diagnostic.check.empty()) absl::StrAppend(&text, diagnostic.check, " check failed: ");
  text += diagnostic.rule;
  for (const Diagnostic::Field& field : diagnostic.operands)
    absl::StrAppend(&text, "; ", field.label, " ", field.text);
  return text;
}

}  // namespace onnxfold
