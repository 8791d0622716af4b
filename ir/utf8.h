// Makes text of a model's names, which may hold any bytes.
#pragma once

#include <string>
#include <string_view>

namespace onnxfold {

// Each byte that is not UTF-8 becomes U+FFFD.
std::string AsUtf8(std::string_view text);

// Control characters, marks that reorder text, and bytes that are not UTF-8 become \xNN.
std::string AsPrintable(std::string_view text);

}  // namespace onnxfold
