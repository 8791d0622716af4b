// Questions about the terms of a form, and the tensors that their attributes stand for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/arena.h"
#include "passes/patterns/form.h"

namespace onnxfold::patterns {

// A constant, perhaps in another value's type.
bool IsLiteral(const Form& form, const Term& term);
// The ops that `term` may be, through any Either.
void ForEachAlternative(const Form& form, int term, absl::FunctionRef<void(const Term&)> visit);
// The runs of forms that have one name.
std::vector<Forms> SplitIntoRules(Forms forms);
// The first sentence of the rule's first doc string.
std::string_view SummaryOf(Forms rule);
// As in "fuse-gelu:tanh".
std::string LabelOf(const Form& form);

// What a Constant with this attribute holds. Null for text.
Tensor TensorOf(const Attribute& attribute);
// The attribute of that type which holds the tensor's elements, if one does so exactly. Its lists are in
// `arena`. One element will do for a number.
std::optional<Attribute> AttributeOf(const Tensor& tensor, AttributeType type, Arena& arena);
// A term's attribute as a node would hold it.
Attribute NodeAttribute(const Attribute& attribute, Arena& arena);
// As Cast does it. Null where that is undefined.
Tensor Converted(const Tensor& tensor, DType type);
bool IsNumeric(DType type);

// As ONNX's text form spells them.
std::string TextOf(const Tensor& tensor);
std::string TextOf(const Attribute& attribute);

}  // namespace onnxfold::patterns
