#include "passes/patterns/terms.h"

#include <array>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "ir/text.h"
#include "kernels/formats/convert.h"
#include "passes/edit/numbers.h"

namespace onnxfold::patterns {
namespace {

// The fewest digits that tell it from its neighbours.
std::string RealText(double number, DType type) {
  std::string text;
  for (int digits = 6; digits <= 17; ++digits) {
    text = absl::StrFormat("%.*g", digits, number);
    double read = 0;
    if (!absl::SimpleAtod(text, &read) || read != read) return "nan";
    if (type == DType::kDouble ? read == number : static_cast<float>(read) == number) break;
  }
  return text;
}

}  // namespace

bool IsLiteral(const Form& form, const Term& term) {
  return (term.kind == TermKind::kCastLike ? form.terms[term.operands[0]] : term).kind == TermKind::kConstant;
}

void ForEachAlternative(const Form& form, int term, absl::FunctionRef<void(const Term&)> visit) {
  const Term& own = form.terms[term];
  if (own.kind != TermKind::kEither && own.kind != TermKind::kOutput) return visit(own);
  for (const int operand : own.operands) ForEachAlternative(form, operand, visit);
}

std::vector<Forms> SplitIntoRules(Forms forms) {
  std::vector<Forms> rules;
  while (!forms.empty()) {
    size_t count = 1;
    while (count < forms.size() && forms[count].rule == forms[0].rule) ++count;
    rules.push_back(forms.first(count));
    forms = forms.subspan(count);
  }
  return rules;
}

std::string_view SummaryOf(Forms rule) {
  std::string_view text = rule[0].why.substr(0, rule[0].why.find(". "));
  if (text.ends_with('.')) text.remove_suffix(1);
  return text;
}

std::string LabelOf(const Form& form) {
  return Cat(form.rule, form.overload.empty() ? "" : ":", form.overload);
}

Tensor TensorOf(const Attribute& attribute) {
  const auto list = [](DType type, auto items) {
    return Tensor::Copy(type, std::array<int64_t, 1>{std::ssize(items)}, items.data());
  };
  switch (attribute.type) {
    case AttributeType::kInt:
      return Tensor::Copy(DType::kInt64, {}, &attribute.i);
    case AttributeType::kFloat:
      return Tensor::Copy(DType::kFloat, {}, &attribute.f);
    case AttributeType::kInts:
      return list(DType::kInt64, attribute.ints);
    case AttributeType::kFloats:
      return list(DType::kFloat, attribute.floats);
    case AttributeType::kTensor:
      if (!attribute.tensors.empty()) return attribute.tensors[0]->tensor;
      return Tensor::Copy(static_cast<DType>(attribute.i), attribute.ints, attribute.s.data());
    default:
      return {};
  }
}

std::optional<Attribute> AttributeOf(const Tensor& tensor, AttributeType type, Arena& arena) {
  if (!tensor) return std::nullopt;
  Attribute attribute = {.type = type};
  if (type == AttributeType::kTensor) {
    const StoredTensor* stored = arena.New<StoredTensor>(StoredTensor{.tensor = tensor});
    attribute.tensors = arena.SaveArray<const StoredTensor*>(std::array{stored});
    return attribute;
  }
  const bool is_list = type == AttributeType::kInts || type == AttributeType::kFloats;
  if (is_list ? tensor.dims().size() > 1 : tensor.count() != 1) return std::nullopt;
  if (type == AttributeType::kInt || type == AttributeType::kInts) {
    if (!IsIntegerOrBool(tensor.dtype())) return std::nullopt;
    const Ints numbers = tensor.ReadInts();
    if (is_list) attribute.ints = arena.SaveArray<int64_t>(numbers);
    if (!is_list) attribute.i = numbers[0];
    return attribute;
  }
  if (type != AttributeType::kFloat && type != AttributeType::kFloats) return std::nullopt;
  const Tensor floats = Converted(tensor, DType::kFloat);
  const Tensor back = Converted(floats, tensor.dtype());
  if (!back || !back.Equals(tensor)) return std::nullopt;
  const Bytes bytes = floats.Read();
  if (is_list) attribute.floats = arena.SaveArray<float>(bytes.As<float>());
  if (!is_list) attribute.f = bytes.As<float>()[0];
  return attribute;
}

Attribute NodeAttribute(const Attribute& attribute, Arena& arena) {
  if (attribute.type != AttributeType::kTensor || !attribute.tensors.empty()) return attribute;
  Attribute held = AttributeOf(TensorOf(attribute), AttributeType::kTensor, arena).value_or(attribute);
  held.name = attribute.name;
  return held;
}

bool IsNumeric(DType type) { return IsFloat(type) || IsIntegerOrBool(type); }

Tensor Converted(const Tensor& tensor, DType type) {
  if (!tensor || tensor.dtype() == type) return tensor;
  if (!IsNumeric(type) || !IsNumeric(tensor.dtype())) return {};
  Buffer buffer(static_cast<size_t>(tensor.count()) * ElementWidth(type));
  if (!ConvertElements(tensor.dtype(), tensor.Read().data(), type, buffer.data(), tensor.count())) return {};
  return Tensor::Owned(type, tensor.dims(), std::move(buffer).Freeze());
}

std::string TextOf(const Tensor& tensor) {
  std::vector<std::string> elements;
  if (IsFloat(tensor.dtype())) {
    for (const double number : ReadReals(tensor)) elements.push_back(RealText(number, tensor.dtype()));
  } else if (IsIntegerOrBool(tensor.dtype())) {
    for (const int64_t number : tensor.ReadInts()) {
      elements.push_back(tensor.dtype() == DType::kUint64 ? Cat(static_cast<uint64_t>(number)) : Cat(number));
    }
  }
  return Cat(tensor.dtype(), tensor.dims().empty() ? "" : Cat(tensor.dims()), " {",
             absl::StrJoin(elements, ", "), "}");
}

std::string TextOf(const Attribute& attribute) {
  switch (attribute.type) {
    case AttributeType::kInt:
      return Cat(attribute.i);
    case AttributeType::kFloat:
      return RealText(attribute.f, DType::kFloat);
    case AttributeType::kString:
      return Cat("\"", attribute.s, "\"");
    case AttributeType::kInts:
      return Cat("[", absl::StrJoin(attribute.ints, ", "), "]");
    case AttributeType::kFloats:
      return Cat("[", absl::StrJoin(attribute.floats, ", "), "]");
    case AttributeType::kTensor:
      return TextOf(TensorOf(attribute));
    case AttributeType::kUndefined:
      return "absent";
    default:
      return "a list";
  }
}

}  // namespace onnxfold::patterns
