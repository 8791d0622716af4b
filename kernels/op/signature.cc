#include "kernels/op/signature.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/numbers.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

// Text needs no relocation when the program starts. generate_signatures.py describes its form.
constexpr std::string_view kSignatureTable =
#include "kernels/op/signatures.inc"
    ;

constexpr int kSequenceBit = 29;
constexpr int kOptionalBit = 30;
constexpr int kOtherKindBit = 31;

std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view piece = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(piece.size() + 1, text.size()));
  return piece;
}

int64_t TableNumber(std::string_view text, int base = 10) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

// The rest of the last line whose op and version do not come after these, if it is that op's.
std::optional<std::pair<int64_t, std::string_view>> FindLine(std::string_view op, int64_t opset) {
  std::optional<std::pair<int64_t, std::string_view>> found;
  for (std::string_view lines = kSignatureTable; !lines.empty();) {
    // One more than npos is 0, the start of the first line.
    const size_t start = lines.substr(0, lines.size() / 2).rfind('\n') + 1;
    std::string_view later = lines.substr(start);
    std::string_view line = TakeUntil(later, '\n');
    const std::string_view name = TakeUntil(line, ' ');
    const int64_t since = TableNumber(TakeUntil(line, '|'));
    const bool is_after = std::pair(name, since) > std::pair(op, opset);
    if (!is_after && name == op) found = {since, line};
    lines = is_after ? lines.substr(0, start) : later;
  }
  return found;
}

std::vector<Formal> ParseFormals(std::string_view list, std::span<const Formal> variables) {
  std::vector<Formal> formals;
  while (!list.empty()) {
    std::string_view entry = TakeUntil(list, ' ');
    const std::string_view name = TakeUntil(entry, ':');
    const auto is_marked = [&](char mark) { return entry.find(mark) != std::string_view::npos; };
    Formal& formal = formals.emplace_back(variables[TableNumber(entry)]);
    formal.name = name;
    formal.optional = is_marked('?');
    formal.variadic = is_marked('*');
    if (is_marked('~')) formal.variable = -1;
  }
  return formals;
}

AttributeSignature ParseAttribute(std::string_view entry, Signature& owner) {
  AttributeSignature attribute = {.required = entry.ends_with('!'),
                                  .has_default = entry.find('=') != std::string_view::npos};
  Attribute& value = attribute.value;
  value.name = TakeUntil(entry, ':');
  value.type = static_cast<AttributeType>(TableNumber(TakeUntil(entry, '=')));
  if (!attribute.has_default) return attribute;
  if (value.type == AttributeType::kInt) value.i = TableNumber(entry);
  if (value.type == AttributeType::kString) value.s = entry;
  if (value.type == AttributeType::kFloat) {
    attribute.has_default = absl::SimpleAtof({entry.data(), entry.size()}, &value.f);
  }
  if (value.type == AttributeType::kInts) {
    Ints& list = *owner.lists.emplace_back(std::make_unique<Ints>());
    while (!entry.empty()) list.push_back(TableNumber(TakeUntil(entry, ',')));
    value.ints = list;
  }
  return attribute;
}

const Formal* FormalAt(std::span<const Formal> formals, size_t i) {
  if (i < formals.size()) return &formals[i];
  return !formals.empty() && formals.back().variadic ? &formals.back() : nullptr;
}

// `bound` has the element type of each variable that an earlier value has settled.
std::optional<std::string> ListFault(std::string_view role, std::span<const Formal> formals,
                                     std::span<Value* const> values, absl::InlinedVector<DType, 8>& bound) {
  for (size_t i = 0; i < std::max(formals.size(), values.size()); ++i) {
    const Formal* formal = FormalAt(formals, i);
    const Value* value = i < values.size() ? values[i] : nullptr;
    if (formal == nullptr) return Cat("it has no ", role, " ", i);
    if (value == nullptr) {
      if (formal->optional || (formal->variadic && i < values.size())) continue;
      return Cat("it needs the ", role, " '", formal->name, "'");
    }
    const Fact& fact = value->fact;
    if (!formal->allowed.MayHold(fact)) return Cat("its ", role, " '", formal->name, "' cannot be ", fact);
    if (formal->variable < 0 || fact.dtype == DType::kUndefined) continue;
    if (formal->variable >= std::ssize(bound)) bound.resize(formal->variable + 1, DType::kUndefined);
    const DType earlier = std::exchange(bound[formal->variable], fact.dtype);
    if (earlier != DType::kUndefined && earlier != fact.dtype) {
      return Cat("its ", role, " '", formal->name, "' has to be ", earlier, ", not ", fact.dtype);
    }
  }
  return std::nullopt;
}

}  // namespace

bool TypeSet::MayHold(const Fact& fact) const {
  switch (fact.kind) {
    case ValueKind::kTensor:
      return fact.dtype == DType::kUndefined || Has(fact.dtype);
    case ValueKind::kSequence:
      return ((bits_ >> kSequenceBit) & 1) != 0;
    case ValueKind::kOptional:
      return ((bits_ >> kOptionalBit) & 1) != 0;
    case ValueKind::kOther:
      return (bits_ >> kOtherKindBit) != 0;
    default:
      return true;
  }
}

const AttributeSignature* Signature::attribute(std::string_view key) const {
  const auto found = std::ranges::find(attributes, key, [](const auto& entry) { return entry.value.name; });
  return found != attributes.end() ? &*found : nullptr;
}

const Formal* Signature::input(size_t i) const { return FormalAt(inputs, i); }
const Formal* Signature::output(size_t i) const { return FormalAt(outputs, i); }

bool HasSignatures(std::string_view domain) { return domain.empty() || domain == "ai.onnx.ml"; }

std::unique_ptr<const Signature> FindSignature(std::string_view domain, std::string_view name,
                                               int64_t opset) {
  if (!HasSignatures(domain)) return nullptr;
  const auto line = FindLine(domain.empty() ? Cat(name) : Cat(domain, "::", name), opset);
  if (!line || line->second.empty()) return nullptr;
  auto signature = std::make_unique<Signature>();
  signature->since = line->first;
  std::string_view rest = line->second;
  absl::InlinedVector<Formal, 4> variables;
  for (std::string_view sets = TakeUntil(rest, '|'); !sets.empty();) {
    const TypeSet allowed(TableNumber(TakeUntil(sets, '/'), 16));
    const TypeSet runnable(TableNumber(TakeUntil(sets, ' '), 16));
    const int index = static_cast<int>(variables.size());
    variables.push_back({.variable = index, .allowed = allowed, .runnable = runnable});
  }
  signature->inputs = ParseFormals(TakeUntil(rest, '|'), variables);
  signature->outputs = ParseFormals(TakeUntil(rest, '|'), variables);
  while (!rest.empty()) signature->attributes.push_back(ParseAttribute(TakeUntil(rest, ' '), *signature));
  return signature;
}

std::optional<std::string> SignatureFault(const Signature& signature, const Node& node) {
  for (const Attribute& attribute : node.attributes) {
    const AttributeSignature* known = signature.attribute(attribute.name);
    if (known == nullptr) return Cat("it has no attribute '", attribute.name, "'");
    if (known->value.type != attribute.type)
      return Cat("its attribute '", attribute.name, "' has another type");
  }
  for (const AttributeSignature& attribute : signature.attributes) {
    if (attribute.required && node.attribute(attribute.value.name) == nullptr) {
      return Cat("it needs the attribute '", attribute.value.name, "'");
    }
  }
  absl::InlinedVector<DType, 8> bound;
  if (auto fault = ListFault("input", signature.inputs, node.inputs(), bound)) return fault;
  return ListFault("output", signature.outputs, node.outputs(), bound);
}

bool IsRunnable(const Signature& signature, const Node& node) {
  const auto fits = [](std::span<const Formal> formals, std::span<Value* const> values) {
    for (size_t i = 0; i < values.size(); ++i) {
      const Formal* formal = FormalAt(formals, i);
      if (formal != nullptr && values[i] != nullptr && !formal->runnable.MayHold(values[i]->fact))
        return false;
    }
    return true;
  };
  return fits(signature.inputs, node.inputs()) && fits(signature.outputs, node.outputs());
}

bool IsDefault(const Signature& signature, const Attribute& attribute) {
  const AttributeSignature* known = signature.attribute(attribute.name);
  return known != nullptr && known->has_default && SameValue(known->value, attribute);
}

}  // namespace onnxfold
