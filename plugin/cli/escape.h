// Keeps text from a model from acting on a terminal, or as markup.
#pragma once

#include <string>
#include <string_view>

namespace onnxfold::cli {

// Control characters, marks that reorder text, and bytes that are not UTF-8 become \xNN.
std::string EscapeForTerminal(std::string_view text);
// A Markdown code span, which is safe in a table's cell too.
std::string CodeSpan(std::string_view text);

}  // namespace onnxfold::cli
