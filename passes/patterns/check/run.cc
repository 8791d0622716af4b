#include "passes/patterns/check/run.h"

#include <algorithm>

#include "ir/text.h"
#include "passes/patterns/terms.h"

namespace onnxfold::patterns {
namespace {

constexpr int64_t kLargestTriedResult = 1 << 20;

bool TypesFit(const Signature& signature, std::span<const Fact* const> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Formal* formal = signature.input(i);
    if (inputs[i] == nullptr) continue;
    if (formal == nullptr || !formal->allowed.MayHold(*inputs[i])) return false;
    for (size_t k = 0; k < i && formal->variable >= 0; ++k) {
      const bool is_tied = inputs[k] != nullptr && signature.input(k)->variable == formal->variable;
      if (is_tied && inputs[k]->dtype != inputs[i]->dtype) return false;
    }
  }
  return true;
}

}  // namespace

FormNodes::FormNodes(Model& model, const Form& form) : nodes_(form.terms.size()) {
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Term& term = form.terms[i];
    if (term.kind != TermKind::kOp) continue;
    auto* scope = model.arena.New<Function>();
    scope->opsets = {{term.domain, term.version, {}}};
    Graph* graph = model.NewGraph(scope);
    Node* node = model.NewNode(model.Op(*graph, term.op, term.domain));
    for (int k = 0; k < term.number; ++k) {
      if (k == 0 || !form.terms[i + k].name.empty()) node->SetOutput(k, model.NewValue(graph, {}));
    }
    graph->Append(node);
    nodes_[i] = node;
  }
}

Run::Run(Evaluator& evaluator, const Form& form, const FormNodes& nodes, const Instance& instance,
         Run* narrow)
    : Valuation(evaluator, form, instance.attributes), nodes_(nodes), instance_(instance), narrow_(narrow) {
  for (size_t i = 0; i < instance.inputs.size(); ++i) {
    if (instance.inputs[i]) Bind(static_cast<int>(i), Keep(Fact::OfConstant(Widened(instance.inputs[i]))));
  }
}

Tensor Run::Widened(const Tensor& tensor) const {
  return narrow_ != nullptr && tensor && IsFloat(tensor.dtype()) ? Converted(tensor, DType::kDouble) : tensor;
}

Tensor Run::Literal(const Attribute& attribute) const { return Widened(TensorOf(attribute)); }

Tensor Run::Cast(const Tensor& tensor, int like) {
  const Fact* typed = (narrow_ != nullptr ? narrow_ : this)->FactOf(like);
  return typed != nullptr ? Widened(Converted(tensor, typed->dtype)) : Tensor();
}

Inference Run::Stop(Halt halt, std::string reason) {
  halt_ = halt;
  reason_ = std::move(reason);
  return {};
}

Inference Run::Apply(int term, std::span<const Attribute> attributes, std::span<const Fact* const> inputs) {
  const Term& own = form_.terms[term];
  const Node& node = nodes_[term];
  const Signature* signature = evaluator_.SignatureOf(*node.op);
  const auto name = [&] { return Cat(own.domain, own.domain.empty() ? "" : ".", own.op); };
  absl::InlinedVector<const Fact*, 4> operands(inputs.begin(), inputs.end());
  for (size_t i = 0; narrow_ != nullptr && i < operands.size(); ++i) {
    const Formal* formal = signature != nullptr ? signature->input(i) : nullptr;
    if (operands[i] == nullptr || (formal != nullptr && formal->allowed.Has(DType::kDouble))) continue;
    operands[i] =
        Keep(Fact::OfConstant(Converted(operands[i]->constant, narrow_->FactOf(own.operands[i])->dtype)));
  }
  if (narrow_ == nullptr && signature != nullptr && !TypesFit(*signature, operands)) {
    return Stop(Halt::kIllTyped, Cat(name(), " does not take its operands' types"));
  }
  Inference result = evaluator_.Apply({.op = node.op,
                                       .attributes = attributes,
                                       .inputs = operands,
                                       .output_count = own.number,
                                       .node = &node});
  if (IsInvalid(result.outcome))
    return Stop(Halt::kInvalid, Cat(name(), " fails: ", result.outcome.message()));
  if (!result.outcome.ok())
    return Stop(Halt::kUnknown, Cat(name(), " is not computed: ", result.outcome.message()));
  for (int i = 0; i < own.number; ++i) {
    Fact& fact = result.outputs[i];
    if (node.output(i) == nullptr) continue;
    if (!fact.constant || fact.constant.count() > kLargestTriedResult || !IsNumeric(fact.dtype)) {
      return Stop(Halt::kUnknown, Cat("no kernel computes ", name()));
    }
    const Formal* formal = signature != nullptr && narrow_ == nullptr ? signature->output(i) : nullptr;
    if (formal != nullptr && !formal->allowed.MayHold(fact))
      return Stop(Halt::kIllTyped, Cat(name(), " cannot make ", fact.dtype));
    elements_ += fact.constant.count();
    // Read, since a recipe would run again for each of its users.
    fact = Fact::OfConstant(Widened(Tensor::Owned(fact.dtype, fact.constant.dims(), fact.constant.Read())));
  }
  return result;
}

bool Run::ComputeAll(std::span<const int> terms) {
  halt_ = Halt::kNone;
  const auto missing = std::ranges::find_if(terms, [&](int term) { return FactOf(term) == nullptr; });
  if (missing != terms.end() && halt_ == Halt::kNone) {
    Stop(Halt::kIllTyped, Cat("'", form_.terms[*missing].name, "' has no value"));
  }
  return missing == terms.end();
}

}  // namespace onnxfold::patterns
