// The C++ table of a built-in rule file, which passes/patterns/built_in.cc includes.
#pragma once

#include <string>
#include <string_view>

#include "passes/patterns/form.h"

namespace onnxfold {

// `stem` is the file's name without its extension, and names the table's namespace.
std::string TableText(patterns::Forms forms, std::string_view stem);

}  // namespace onnxfold
