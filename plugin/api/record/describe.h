// The parts of a graph as short text for a person.
#pragma once

#include <string>
#include <string_view>

#include "ir/graph.h"

namespace onnxfold {

// As in "float[batch,?,3]", or empty.
std::string DeclaredText(const DeclaredType* declared);
// The proven type, or else the declared one.
std::string TypeText(Fact fact, const DeclaredType* declared);
// The elements of a small tensor, as numbers or expressions, or empty.
std::string ContentsText(const Fact& fact);
std::string AttributeText(const Attribute& attribute);
// The start of a long text.
std::string Shortened(std::string_view text);

}  // namespace onnxfold
