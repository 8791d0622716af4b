#include "plugin/api/record/describe.h"

#include "ir/text.h"
#include "passes/edit/numbers.h"
#include "passes/record/journal.h"

namespace onnxfold {
namespace {

template <typename List, typename Show>
std::string ListText(const List& items, Show show) {
  std::string text = "[";
  int64_t shown = 0;
  for (const auto& item : items) {
    if (shown == kMostShownElements) return Cat(text, ", and ", std::ssize(items) - shown, " more]");
    text += Cat(shown++ == 0 ? "" : ", ", show(item));
  }
  return text + "]";
}

template <typename List>
std::string ListText(const List& items) {
  return ListText(items, [](const auto& item) { return Cat(item); });
}

std::string Quoted(std::string_view text) { return Cat("\"", Shortened(text), "\""); }

std::string ElementsText(const Fact& fact) {
  const Tensor& tensor = fact.constant;
  if (!tensor) {
    const auto show = [&](Expr element) {
      return fact.denominator == 1 ? Cat(Resolve(element))
                                   : Cat("(", Resolve(element), ")/", fact.denominator);
    };
    return fact.elements.empty() ? "" : ListText(fact.elements, show);
  }
  if (tensor.count() > kMostShownElements || tensor.is_deferred()) return "";
  if (IsFloat(tensor.dtype())) return ListText(ReadReals(tensor));
  if (!IsIntegerOrBool(tensor.dtype())) return "";
  return ListText(tensor.ReadInts(), [&](int64_t number) {
    return tensor.dtype() == DType::kUint64 ? Cat(static_cast<uint64_t>(number)) : Cat(number);
  });
}

std::string StoredText(const StoredTensor* stored) {
  const Fact fact = Fact::OfConstant(stored->tensor);
  const std::string contents = ContentsText(fact);
  return Cat(fact, contents.empty() ? "" : " = ", contents);
}

}  // namespace

std::string Shortened(std::string_view text) {
  constexpr size_t kLongestText = 2000;
  return Cat(text.substr(0, kLongestText), text.size() > kLongestText ? "…" : "");
}

std::string DeclaredText(const DeclaredType* declared) {
  if (declared == nullptr || declared->dtype == DType::kUndefined) return "";
  std::string dims = declared->ranked ? "" : "...";
  for (const DeclaredDim& dim : declared->dims) {
    if (&dim != declared->dims.data()) dims += ',';
    const bool is_size = dim.form == DeclaredDim::kNumber && dim.number >= 0;
    dims += is_size ? Cat(dim.number) : Cat(dim.name.empty() ? "?" : dim.name);
  }
  std::string tensor = Cat(declared->dtype, "[", dims, "]");
  if (declared->kind == ValueKind::kSequence) return Cat("seq(", tensor, ")");
  return declared->kind == ValueKind::kOptional ? Cat("optional(", tensor, ")") : tensor;
}

std::string TypeText(Fact fact, const DeclaredType* declared) {
  if (fact.kind == ValueKind::kUnknown || fact.kind == ValueKind::kOther) return DeclaredText(declared);
  fact.ResolveAll();
  return ToString(fact);
}

std::string ContentsText(const Fact& fact) {
  const std::string list = ElementsText(fact);
  return fact.dims.empty() && !list.empty() ? list.substr(1, list.size() - 2) : list;
}

std::string AttributeText(const Attribute& attribute) {
  if (!attribute.reference.empty()) return Cat("@", attribute.reference);
  switch (attribute.type) {
    case AttributeType::kFloat:
      return Cat(attribute.f);
    case AttributeType::kInt:
      return Cat(attribute.i);
    case AttributeType::kString:
      return Quoted(attribute.s);
    case AttributeType::kFloats:
      return ListText(attribute.floats);
    case AttributeType::kInts:
      return ListText(attribute.ints);
    case AttributeType::kStrings:
      return ListText(attribute.strings, Quoted);
    case AttributeType::kTensor:
      return attribute.tensors.empty() ? "" : StoredText(attribute.tensors[0]);
    case AttributeType::kTensors:
      return ListText(attribute.tensors, StoredText);
    case AttributeType::kGraph:
    case AttributeType::kGraphs:
      return "a graph";
    case AttributeType::kSparseTensor:
    case AttributeType::kSparseTensors:
      return "a sparse tensor";
    default:
      return "a type";
  }
}

}  // namespace onnxfold
