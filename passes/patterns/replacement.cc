#include "passes/patterns/replacement.h"

#include <algorithm>

#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/patterns/terms.h"
#include "passes/patterns/versions.h"

namespace onnxfold::patterns {
namespace {

class Speller {
 public:
  Speller(Rewriter& rewriter, const Form& form, const Match& match)
      : rewriter_(rewriter),
        form_(form),
        valuation_(match.valuation),
        values_(match.values.begin(), match.values.end()) {}

  // Null if it cannot be spelled, and then `fault` says why.
  Value* Spell(int term) {
    if (values_[term] == nullptr && !fault_) values_[term] = SpellAnew(term);
    return values_[term];
  }
  const Objection& fault() const { return fault_; }
  void TakeBackImports() {
    for (std::vector<Opset>* opsets : imported_) opsets->pop_back();
  }

 private:
  Value* Fail(std::string why) {
    if (!fault_) fault_ = std::move(why);
    return nullptr;
  }

  Value* SpellAnew(int index) {
    const Term& term = form_.terms[index];
    if (IsLiteral(form_, term)) {
      // The type may be that of a node which is yet to be made.
      if (term.kind == TermKind::kCastLike && Spell(term.operands[1]) == nullptr) return nullptr;
      const Fact* fact = valuation_.FactOf(index);
      return fact != nullptr ? rewriter_.Constant(fact->constant)
                             : Fail(Cat("'", term.name, "' has no value"));
    }
    if (term.kind == TermKind::kOp) return SpellOp(index);
    if (term.kind == TermKind::kOutput) return Spell(term.operands[0]) != nullptr ? values_[index] : nullptr;
    if (term.kind != TermKind::kCastLike) return Fail(Cat("'", term.name, "' is not part of the match"));
    Value* source = Spell(term.operands[0]);
    const Value* like = Spell(term.operands[1]);
    if (source == nullptr || like == nullptr) return nullptr;
    const DType type = like->fact.dtype;
    if (type == DType::kUndefined) return Fail(Cat("the type of '", term.name, "' is not known"));
    if (source->fact.dtype == type) return source;
    return Settle(index, rewriter_.Emit("Cast", {source}, {IntAttribute("to", static_cast<int64_t>(type))}));
  }

  // What is small and known is stored at once, so the model's opset need not have the ops that compute it.
  Value* Settle(int term, Value* value) {
    const Tensor& known = value->fact.constant;
    if (known && known.count() <= kMaxElements) value = rewriter_.Constant(known);
    valuation_.Bind(term, &value->fact);
    return value;
  }

  const OpType* OpOf(const Term& term) {
    Model& model = rewriter_.model();
    const Graph& graph = rewriter_.graph();
    const auto import = [&](std::vector<Opset>& opsets) {
      if (std::ranges::count(opsets, term.domain, &Opset::domain) > 0) return;
      opsets.push_back({model.arena.Save(term.domain), term.version, {}});
      imported_.push_back(&opsets);
    };
    if (graph.OpsetVersion(term.domain) == 0) {
      if (graph.function != nullptr) import(graph.function->opsets);
      import(model.opsets);
    }
    return model.Op(graph, term.op, term.domain);
  }

  // Leaves out the defaults that the opset has no attribute for, and states those that it has others for.
  void AdaptDefaults(const Term& term, const OpType& op, std::vector<Attribute>& attributes) const {
    const Signature* theirs = rewriter_.evaluator().SignatureOf(op);
    if (theirs == nullptr) return;
    const std::unique_ptr<const Signature> ours = FindSignature(term.domain, term.op, term.version);
    if (ours == nullptr) return;
    std::erase_if(attributes, [&](const Attribute& attribute) {
      return theirs->attribute(attribute.name) == nullptr && IsDefault(*ours, attribute);
    });
    const Attribute* axis = DefaultOf(ours.get(), "axis");
    if (axis != nullptr && FindAttribute(attributes, "axis") == nullptr &&
        theirs->attribute("axis") != nullptr && !IsDefault(*theirs, *axis)) {
      attributes.push_back(*axis);
    }
  }

  // Before opset 11 no axis counts from the back.
  bool CountFromFront(const Term& term, const Value* data, std::vector<Attribute>& attributes) const {
    for (Attribute& attribute : attributes) {
      if (attribute.name != "axis" && attribute.name != "axes") continue;
      Ints axes(attribute.ints.begin(), attribute.ints.end());
      if (attribute.type == AttributeType::kInt) axes = {attribute.i};
      if (term.op == "OneHot" || std::ranges::none_of(axes, [](int64_t axis) { return axis < 0; })) continue;
      if (data == nullptr || !data->fact.has_shape()) return false;
      const int64_t count = data->fact.rank() + (term.op == "Unsqueeze" ? std::ssize(axes) : 0);
      for (int64_t& axis : axes) axis += axis < 0 ? count : 0;
      if (attribute.type == AttributeType::kInt) attribute.i = axes[0];
      if (attribute.type == AttributeType::kInts)
        attribute.ints = rewriter_.model().arena.SaveArray<int64_t>(axes);
    }
    return true;
  }

  Value* SpellOp(int index) {
    const Term& term = form_.terms[index];
    std::vector<Value*> inputs;
    for (const int operand : term.operands)
      inputs.push_back(valuation_.IsOmitted(operand) ? nullptr : Spell(operand));
    for (const Attribute& attribute : term.attributes) {
      if (!attribute.reference.empty() && attribute.i != kOmitted) Spell(static_cast<int>(attribute.i));
    }
    if (fault_) return nullptr;
    std::optional<std::vector<Attribute>> attributes = valuation_.AttributesOf(term);
    if (!attributes)
      return Fail(Cat("an attribute of the new ", term.op, " is not a constant that it can hold"));

    const OpType* op = OpOf(term);
    for (const MovedOperand& moved : MovedOperandsOf(term.domain, term.op)) {
      if (op->version >= moved.since || moved.input >= inputs.size() || inputs[moved.input] == nullptr)
        continue;
      const Tensor& constant = std::exchange(inputs[moved.input], nullptr)->fact.constant;
      const std::optional<Attribute> attribute = AttributeOf(constant, moved.type, rewriter_.model().arena);
      if (!attribute)
        return Fail(Cat("opset ", op->version, " needs a constant for '", moved.attribute, "'"));
      attributes->emplace_back(*attribute).name = moved.attribute;
    }
    while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
    if (op->version != term.version) AdaptDefaults(term, *op, *attributes);
    if (term.domain.empty() && op->version < 11 &&
        !CountFromFront(term, inputs.empty() ? nullptr : inputs[0], *attributes)) {
      return Fail(Cat("opset ", op->version, " has no negative axes, and the rank is not known"));
    }

    Node* node = rewriter_.EmitNode(op, inputs, *attributes, term.number);
    if (!MeansTheSame(term, *node) || !TakesTypesOf(term, *node)) {
      return Fail(Cat(term.op, " may mean something else in opset ", op->version, " than in ", term.version));
    }
    for (int i = 1; i < term.number; ++i) values_[index + i] = Settle(index + i, node->output(i));
    return Settle(index, node->output());
  }

  Rewriter& rewriter_;
  const Form& form_;
  Valuation& valuation_;
  absl::InlinedVector<Value*, 32> values_;
  std::vector<std::vector<Opset>*> imported_;
  Objection fault_;
};

}  // namespace

Objection Replace(Rewriter& rewriter, const Form& form, const Node& root, const Match& match) {
  Speller speller(rewriter, form, match);
  for (const int replacement : form.replacements) speller.Spell(replacement);
  Objection objection = speller.fault();
  if (!objection) {
    const int64_t edits = rewriter.edits();
    for (size_t i = 0; i < form.results.size(); ++i) {
      Value* old = match.values[form.results[i]];
      Value* value = speller.Spell(form.replacements[i]);
      if (old != nullptr) rewriter.Replace(old, old == root.output() ? NamedAfter(root, value) : value);
    }
    if (form.lowers) rewriter.Waive(kWaiveAll | kWaiveTarget);
    if (const std::optional<Refusal> refusal = rewriter.Commit(match.numerics)) {
      objection = Cat("the '", refusal->check, "' check declined it: ", refusal->detail);
    } else if (rewriter.edits() == edits) {
      objection = "it would change nothing";
    }
  }
  if (objection) speller.TakeBackImports();
  return objection;
}

}  // namespace onnxfold::patterns
