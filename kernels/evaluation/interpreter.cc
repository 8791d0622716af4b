#include "kernels/evaluation/interpreter.h"

#include <algorithm>

#include "absl/container/node_hash_map.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

// What applying one node costs besides its loop, in scalar operations.
constexpr int64_t kWorkPerNode = 4096;

// The values of one run of a graph.
class Frame final : public Scope {
 public:
  Frame(Evaluator& evaluator, const Graph& graph, Scope* outer)
      : evaluator_(evaluator), graph_(graph), outer_(outer) {
    if (const auto* caller = dynamic_cast<const Frame*>(outer)) {
      call_ = caller->call_;
      function_ = caller->function_;
    }
  }

  void BindCall(const Function& function, const Call& call) {
    function_ = &function;
    call_ = &call;
  }
  // Null stands for an input that the caller omits.
  void BindInput(const Value* input, const Fact* fact) {
    if (fact != nullptr) {
      facts_[input] = *fact;
    } else {
      omitted_.push_back(input);
    }
  }

  const Fact& FactOf(const Value& value) const override {
    if (const auto found = facts_.find(&value); found != facts_.end()) return found->second;
    if (value.is_constant()) return value.fact;
    static const Fact kNothing;
    return value.graph != &graph_ && outer_ != nullptr ? outer_->FactOf(value) : kNothing;
  }

  absl::StatusOr<std::vector<Fact>> Enter(Graph& subgraph, std::span<const Fact> inputs) override {
    ASSIGN_OR_RETURN(Interpretation run, Interpret(evaluator_, subgraph, inputs, this));
    random_ |= run.random;
    return std::move(run.outputs);
  }

  absl::StatusOr<Interpretation> Run() {
    if (!evaluator_.Descend()) return Declined("its bodies are nested too deeply");
    ExprPool& pool = evaluator_.model().exprs;
    pool.set_scope(pool.scope() + 1);
    for (const Value* input : graph_.inputs) {
      if (const auto bound = facts_.find(input); bound != facts_.end())
        evaluator_.Complete(bound->second, nullptr);
    }
    Outcome outcome = Charge();
    for (const Node* node = graph_.first(); outcome.ok() && !node->is_sink(); node = node->next()) {
      outcome = Step(*node);
    }
    pool.set_scope(pool.scope() - 1);
    evaluator_.Leave();
    RETURN_IF_ERROR(outcome);

    Interpretation run = {.random = random_};
    for (const Value* output : graph_.output_values())
      run.outputs.push_back(output != nullptr ? FactOf(*output) : Fact());
    return run;
  }

 private:
  Outcome Charge() { return evaluator_.Spend(kWorkPerNode) ? Done() : Declined("it takes too much work"); }

  bool IsOmitted(const Value* value) const {
    if (value == nullptr || std::ranges::count(omitted_, value) > 0) return true;
    const auto* caller = dynamic_cast<const Frame*>(outer_);
    return caller != nullptr && caller->IsOmitted(value);
  }

  absl::StatusOr<std::span<const Attribute>> BindAttributes(const Node& node) const {
    const auto refers = [](const Attribute& attribute) { return !attribute.reference.empty(); };
    if (std::ranges::none_of(node.attributes, refers)) return node.attributes;
    if (call_ == nullptr) return Declined("an attribute depends on the function's caller");
    std::vector<Attribute> bound;
    for (const Attribute& attribute : node.attributes) {
      const Attribute* value =
          refers(attribute) ? FindAttribute(call_->attributes, attribute.reference) : &attribute;
      if (value == nullptr) value = FindAttribute(function_->attribute_defaults, attribute.reference);
      if (value != nullptr) bound.emplace_back(*value).name = attribute.name;
    }
    return evaluator_.model().arena.SaveArray<Attribute>(bound);
  }

  Outcome Step(const Node& node) {
    RETURN_IF_ERROR(Charge());
    ASSIGN_OR_RETURN(const std::span<const Attribute> attributes, BindAttributes(node));
    absl::InlinedVector<const Fact*, 4> inputs;
    for (const Value* input : node.inputs()) inputs.push_back(IsOmitted(input) ? nullptr : &FactOf(*input));
    Inference result = evaluator_.Apply({.op = node.op,
                                         .attributes = attributes,
                                         .inputs = inputs,
                                         .output_count = static_cast<int>(node.outputs().size()),
                                         .node = &node,
                                         .scope = this});
    if (IsFatal(result.outcome)) return result.outcome;
    if (IsInvalid(result.outcome)) return Declined(Cat("a ", node.op->name, " inside it is invalid"));
    random_ |= result.random || (node.has_subgraphs() && !result.outcome.ok());
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      if (node.output(i) != nullptr) facts_[node.output(i)] = std::move(result.outputs[i]);
    }
    return Done();
  }

  Evaluator& evaluator_;
  const Graph& graph_;
  Scope* outer_;
  const Function* function_ = nullptr;
  const Call* call_ = nullptr;
  absl::node_hash_map<const Value*, Fact> facts_;
  std::vector<const Value*> omitted_;
  bool random_ = false;
};

}  // namespace

absl::StatusOr<Interpretation> Interpret(Evaluator& evaluator, const Graph& subgraph,
                                         std::span<const Fact> inputs, Scope* outer) {
  Frame frame(evaluator, subgraph, outer);
  for (size_t i = 0; i < std::min(inputs.size(), subgraph.inputs.size()); ++i) {
    frame.BindInput(subgraph.inputs[i], &inputs[i]);
  }
  return frame.Run();
}

absl::StatusOr<Interpretation> InterpretFunction(Evaluator& evaluator, const Function& function,
                                                 const Call& call) {
  const Graph& body = *function.body;
  Frame frame(evaluator, body, nullptr);
  frame.BindCall(function, call);
  for (size_t i = 0; i < body.inputs.size(); ++i) {
    frame.BindInput(body.inputs[i], i < call.inputs.size() ? call.inputs[i] : nullptr);
  }
  return frame.Run();
}

void ForgetInnerSymbols(Fact& fact, int scope) {
  const auto forget = [scope](Expr& e) {
    e = Resolve(e);
    if (e.node() != nullptr && e.node()->scope > scope) e = Expr::Unknown();
  };
  std::ranges::for_each(fact.dims, forget);
  std::ranges::for_each(fact.elements, forget);
  forget(fact.formula);
  if (fact.items == nullptr) return;
  std::vector<Fact> items = *fact.items;
  for (Fact& item : items) ForgetInnerSymbols(item, scope);
  fact.items = std::make_shared<const std::vector<Fact>>(std::move(items));
}

}  // namespace onnxfold
