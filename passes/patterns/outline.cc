#include "passes/patterns/outline.h"

#include <algorithm>

namespace onnxfold::patterns {
namespace {

class FirstLook {
 public:
  explicit FirstLook(const Form& form) : terms_(form.terms) {}

  bool FitsNode(const Term& term, const Node& node) {
    if (term.kind == TermKind::kEither) {
      return std::ranges::any_of(term.operands, [&](int each) { return FitsNode(terms_[each], node); });
    }
    if (term.kind != TermKind::kOp) return true;
    const std::string_view op = node.op->name;
    if (op.size() != term.op.size() || op[0] != term.op[0] || op != term.op) return false;
    // Shared terms are looked at once for each way to them, so a large pattern is left to the matcher.
    if (--fuel_ < 0) return true;
    const std::span<const int> operands = term.operands;
    if (operands.size() == 2) {
      return (FitsValue(operands[0], node.input(0)) && FitsValue(operands[1], node.input(1))) ||
             (FitsValue(operands[0], node.input(1)) && FitsValue(operands[1], node.input(0)));
    }
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!FitsValue(operands[i], node.input(i))) return false;
    }
    return true;
  }

 private:
  // An operand that is not there may be an attribute in the node's opset.
  bool FitsValue(int index, const Value* value) {
    if (index == kOmitted || value == nullptr) return true;
    const Term& term = terms_[index];
    switch (term.kind) {
      case TermKind::kOp:
        return value->producer != nullptr && FitsNode(term, *value->producer);
      case TermKind::kEither:
        return --fuel_ < 0 ||
               std::ranges::any_of(term.operands, [&](int each) { return FitsValue(each, value); });
      case TermKind::kCastLike:
        return terms_[term.operands[0]].kind != TermKind::kConstant || FitsValue(term.operands[0], value);
      case TermKind::kConstant:
        return value->fact.constant || value->fact.splat;
      default:
        return true;
    }
  }

  std::span<const Term> terms_;
  int fuel_ = 256;
};

}  // namespace

bool FitsInOutline(const Form& form, const Node& root) {
  return FirstLook(form).FitsNode(form.terms[form.root], root);
}

}  // namespace onnxfold::patterns
