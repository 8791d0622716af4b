#include "passes/patterns/check/variant.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "kernels/op/signature.h"
#include "passes/patterns/check/random.h"
#include "passes/patterns/terms.h"

namespace onnxfold::patterns {
namespace {

constexpr size_t kMostVariants = 256;
constexpr int kDrawsOfVariants = 4096;

// The simplest first, since a counter-example is shown in the first type that has one.
constexpr DType kTriedTypes[] = {DType::kFloat,  DType::kInt64,        DType::kBool,       DType::kInt32,
                                 DType::kDouble, DType::kFloat16,      DType::kBfloat16,   DType::kUint8,
                                 DType::kInt8,   DType::kInt16,        DType::kUint16,     DType::kUint32,
                                 DType::kUint64, DType::kFloat8E4M3FN, DType::kFloat8E5M2, DType::kInt4,
                                 DType::kUint4};

class TypeClasses {
 public:
  explicit TypeClasses(size_t count)
      : parent_(count), types_(count, {std::begin(kTriedTypes), std::end(kTriedTypes)}) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  int Find(int term) const { return parent_[term] == term ? term : Find(parent_[term]); }
  void Keep(int term, absl::FunctionRef<bool(DType)> allowed) {
    std::erase_if(types_[Find(term)], [&](DType type) { return !allowed(type); });
  }
  void Join(int a, int b) {
    const int other = Find(b);
    if (Find(a) == other) return;
    Keep(a, [&](DType type) { return std::ranges::count(types_[other], type) > 0; });
    parent_[other] = Find(a);
  }
  void Set(int term, std::vector<DType> types) { types_[term] = std::move(types); }
  const std::vector<std::vector<DType>>& types() const { return types_; }

 private:
  std::vector<int> parent_;
  std::vector<std::vector<DType>> types_;
};

void ConstrainOp(const Form& form, int index, TypeClasses& classes) {
  const Term& term = form.terms[index];
  const std::unique_ptr<const Signature> signature = FindSignature(term.domain, term.op, term.version);
  if (signature == nullptr) return;
  std::vector<std::pair<int, int>> variables;
  const auto constrain = [&](const Formal* formal, int value) {
    if (formal == nullptr || value == kOmitted) return;
    classes.Keep(value, [&](DType type) { return formal->allowed.Has(type); });
    for (const auto& [variable, earlier] : variables) {
      if (variable == formal->variable && variable >= 0) classes.Join(earlier, value);
    }
    variables.emplace_back(formal->variable, value);
  };
  for (size_t i = 0; i < term.operands.size(); ++i) constrain(signature->input(i), term.operands[i]);
  for (int i = 0; i < term.number; ++i) constrain(signature->output(i), index + i);
  const Attribute* to = FindAttribute(term.attributes, "to");
  if (to != nullptr && to->reference.empty())
    classes.Keep(index, [&](DType type) { return type == DTypeFromCode(to->i); });
}

DType TypeOfConstant(const Attribute& value) {
  if (value.type == AttributeType::kTensor) return static_cast<DType>(value.i);
  return value.type == AttributeType::kInt || value.type == AttributeType::kInts ? DType::kInt64
                                                                                 : DType::kFloat;
}

// False if no types fit.
bool FindTypes(const Form& form, Variant& variant) {
  TypeClasses classes(form.terms.size());
  // A type that the rule names is tried, however rare it is.
  for (const int index : form.conditions) {
    const Term& condition = form.terms[index];
    if (condition.kind != TermKind::kType) continue;
    std::vector<DType> named;
    for (const int64_t code : condition.attributes[0].ints) {
      if (IsNumeric(DTypeFromCode(code))) named.push_back(DTypeFromCode(code));
    }
    if (variant.matched[condition.operands[0]]) classes.Set(condition.operands[0], std::move(named));
  }
  for (int i = 0; i < std::ssize(form.terms); ++i) {
    const Term& term = form.terms[i];
    if (!variant.matched[i]) continue;
    if (term.kind == TermKind::kOp) ConstrainOp(form, i, classes);
    if (term.kind == TermKind::kEither) classes.Join(variant.choices[i], i);
    if (term.kind == TermKind::kCastLike) classes.Join(term.operands[1], i);
    if (term.kind != TermKind::kConstant) continue;
    const Attribute& value = term.attributes[0];
    if (value.reference.empty() || value.type != AttributeType::kTensor)
      classes.Set(i, {TypeOfConstant(value)});
  }
  variant.types_of_class = classes.types();
  for (int i = 0; i < std::ssize(form.terms); ++i) {
    variant.class_of.push_back(classes.Find(i));
    if (variant.matched[i] && variant.types_of_class[variant.class_of[i]].empty()) return false;
  }
  return true;
}

void DescribeInputs(const Form& form, Variant& variant) {
  for (size_t i = 0; form.terms[i].kind == TermKind::kInput; ++i)
    variant.inputs.push_back({.is_used = variant.matched[i]});
  const auto input_at = [&](int term) {
    return term != kOmitted && term < std::ssize(variant.inputs) ? &variant.inputs[term] : nullptr;
  };
  for (int i = 0; i < std::ssize(form.terms); ++i) {
    const Term& term = form.terms[i];
    Variant::Input* first = term.operands.empty() ? nullptr : input_at(term.operands[0]);
    if (term.kind == TermKind::kShape && first != nullptr) first->shape = term.attributes.data();
    if (term.kind == TermKind::kRange && first != nullptr) {
      first->least = term.attributes[0].f;
      first->greatest = term.attributes[1].f;
      first->may_be_nan = term.attributes[2].i != 0;
    }
    if (!variant.matched[i]) continue;
    for (const Attribute& use : term.attributes) {
      const auto is_same = [&](const Variant::Slot& slot) { return slot.use->reference == use.reference; };
      if (!use.reference.empty() && std::ranges::none_of(variant.slots, is_same))
        variant.slots.push_back({i, &use});
    }
    const std::unique_ptr<const Signature> signature =
        term.kind == TermKind::kOp ? FindSignature(term.domain, term.op, term.version) : nullptr;
    for (size_t k = 0; signature != nullptr && k < term.operands.size(); ++k) {
      const Formal* formal = signature->input(k);
      Variant::Input* input = input_at(term.operands[k]);
      if (formal == nullptr || input == nullptr) continue;
      input->is_setting |= formal->allowed.Has(DType::kInt64) && !formal->allowed.Has(DType::kUint32) &&
                           (!formal->allowed.Has(DType::kFloat) || term.op == "Range");
    }
  }
}

void ChooseAlternatives(const Form& form, Random& random, Variant& variant) {
  variant.choices.assign(form.terms.size(), kOmitted);
  variant.matched.assign(form.terms.size(), false);
  variant.matched[form.root] = true;
  for (int i = form.root; i >= 0; --i) {
    const Term& term = form.terms[i];
    if (!variant.matched[i]) continue;
    std::span<const int> operands = term.kind == TermKind::kCastLike ? term.operands.first(1) : term.operands;
    if (term.kind == TermKind::kEither) {
      variant.choices[i] = random.Among(operands);
      operands = {&variant.choices[i], 1};
    }
    for (const int operand : operands) {
      if (operand != kOmitted) variant.matched[operand] = true;
    }
    for (int k = 1; term.kind == TermKind::kOp && k < term.number; ++k) variant.matched[i + k] = true;
  }
}

}  // namespace

std::vector<Variant> VariantsOf(const Form& form) {
  const bool has_choices = std::ranges::count(form.terms, TermKind::kEither, &Term::kind) > 0;
  Random random;
  std::set<std::vector<int>> seen;
  std::vector<Variant> variants;
  for (int draw = 0; draw < (has_choices ? kDrawsOfVariants : 1) && variants.size() < kMostVariants; ++draw) {
    Variant variant;
    ChooseAlternatives(form, random, variant);
    if (!seen.insert(variant.choices).second || !FindTypes(form, variant)) continue;
    DescribeInputs(form, variant);
    variants.push_back(std::move(variant));
  }
  return variants;
}

}  // namespace onnxfold::patterns
