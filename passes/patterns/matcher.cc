#include "passes/patterns/matcher.h"

#include <algorithm>
#include <tuple>

#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/edit/shapes.h"
#include "passes/patterns/terms.h"
#include "passes/patterns/versions.h"

namespace onnxfold::patterns {
namespace {

// A pattern of many commutative ops has exponentially many orders.
constexpr int kMostMatchSteps = 1 << 14;

bool IsTheOp(const Term& term, const Node& node) {
  return node.op->name == term.op && node.op->domain == term.domain &&
         (node.op->function == nullptr || !term.domain.empty());
}

// A rule may name an op that has no kernel, which is why this does not ask for `valid`.
bool IsOpenToRules(const Node& node) {
  const auto is_plain = [](const Attribute& a) { return a.reference.empty() && a.graphs.empty(); };
  return !node.pinned && !node.invalid && std::ranges::all_of(node.attributes, is_plain);
}

std::string Describe(const Value* value) {
  if (value == nullptr) return "left out";
  if (value->producer != nullptr) return Cat("made by ", value->producer->op->name);
  return value->is_constant() ? "a constant" : "an input";
}

// The operand, whether the node's opset has it as an input or as an attribute.
Value* OperandOf(Rewriter& rewriter, const Node& node, size_t i, const MovedOperand* moved) {
  if (moved == nullptr || node.op->version >= moved->since) return node.input(i);
  const Attribute* attribute = node.attribute(moved->attribute);
  if (attribute == nullptr) return nullptr;
  const Tensor tensor = TensorOf(*attribute);
  const bool is_data = moved->type == AttributeType::kFloat && node.input(0) != nullptr;
  const Tensor typed = is_data ? Converted(tensor, node.input(0)->fact.dtype) : tensor;
  return tensor ? rewriter.Constant(typed ? typed : tensor) : nullptr;
}

// Min(0, -0) and Min(-0, 0) differ.
bool SwapMayChangeAZero(const Node& node) {
  const auto is_never_zero = [](const Value* operand) { return UniformNumber(operand).value_or(0) != 0; };
  return IsAnyOf(node, {"Min", "Max"}) && !IsIntegerOrBool(node.output()->fact.dtype) &&
         std::ranges::none_of(node.inputs(), is_never_zero);
}

// Where the ranks are not known, a broadcasting node may still be proven to keep an operand's shape.
class GraphValuation final : public Valuation {
 public:
  GraphValuation(Evaluator& evaluator, const Form& form, std::span<const Attribute> attributes,
                 std::span<Value* const> values)
      : Valuation(evaluator, form, attributes), values_(values) {
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] != nullptr) Bind(static_cast<int>(i), &values[i]->fact);
    }
  }

 private:
  bool HaveOneShape(int a, int b) override {
    const auto keeps = [](const Value* operand, const Value* result) {
      const Node* node = AnyProducerOf(result);
      if (node == nullptr || !node->Has(kBroadcasts)) return false;
      const auto place = std::ranges::find(node->inputs(), operand);
      return place != node->inputs().end() && HasShapeOfOperand(*node, place - node->inputs().begin());
    };
    if (Valuation::HaveOneShape(a, b)) return true;
    return values_[a] != nullptr && values_[b] != nullptr &&
           (values_[a] == values_[b] || keeps(values_[a], values_[b]) || keeps(values_[b], values_[a]));
  }

  std::span<Value* const> values_;
};

}  // namespace

bool Matcher::Run() {
  const Term& root = form_.terms[form_.root];
  return root.kind == TermKind::kOp ? IsTheOp(root, root_) && SolveOp(form_.root, root_)
                                    : SolveGoal({form_.root, root_.output()});
}

bool Matcher::Stop(absl::FunctionRef<std::string()> reason, int stage) {
  if (miss_ != nullptr && std::tie(nodes_, stage) > std::tie(miss_->nodes, miss_->stage)) {
    *miss_ = {nodes_, stage, reason()};
  }
  return false;
}

Node* Matcher::NodeOf(int term) const { return values_[term] != nullptr ? values_[term]->producer : nullptr; }

bool Matcher::Solve() {
  if (++steps_ > kMostMatchSteps) return false;
  if (goals_.empty()) return Finish();
  const Goal goal = goals_.back();
  goals_.pop_back();
  if (SolveGoal(goal)) return true;
  goals_.push_back(goal);
  return false;
}

bool Matcher::BindAndSolve(int term, Value* value) {
  values_[term] = value;
  if (Solve()) return true;
  values_[term] = nullptr;
  return false;
}

bool Matcher::SolveGoal(const Goal& goal) {
  const Term& term = form_.terms[goal.term];
  if (IsLiteral(form_, term)) return SolveLiteral(goal);
  Value* value = goal.value;
  const auto mismatch = [&](std::string_view wanted) {
    return nodes_ > 0 &&
           Stop([&] { return Cat("what stands for '", term.name, "' is ", Describe(value), wanted); });
  };
  if (value == nullptr) return mismatch("");
  if (const Value* bound = values_[goal.term]) {
    if (bound == value || SameAxes(bound->fact.constant, value->fact.constant, goal.axis_count))
      return Solve();
    return Stop(
        [&] { return Cat("'", term.name, "' would be both '", bound->name, "' and '", value->name, "'"); });
  }
  if (term.kind == TermKind::kInput) return BindAndSolve(goal.term, value);
  if (term.kind == TermKind::kEither) {
    values_[goal.term] = value;
    for (const int alternative : term.operands) {
      if (SolveGoal({alternative, value, goal.user, goal.axis_count})) return true;
    }
    values_[goal.term] = nullptr;
    return false;
  }
  const int output = term.kind == TermKind::kOutput ? term.number : 0;
  const Term& op = form_.terms[goal.term - output];
  Node* node = value->producer;
  if (node == nullptr || !IsTheOp(op, *node) || node->output(output) != value) {
    return miss_ != nullptr && mismatch(Cat(", not by ", op.op));
  }
  return SolveOp(goal.term - output, *node);
}

bool Matcher::SolveOp(int index, Node& node) {
  const Term& term = form_.terms[index];
  if (!IsOpenToRules(node)) return Stop([&] { return Cat("the ", term.op, " is kept, or is invalid"); });
  if (!MeansTheSame(term, node)) {
    return Stop([&] { return Cat(term.op, " may mean something else in opset ", node.op->version); });
  }
  // How many outputs a Split has decides what each is. Elsewhere one more is only one more.
  const size_t outputs = term.number;
  const bool has_outputs = node.output() != nullptr && values_[index] == nullptr &&
                           (node.Is("Split") || !term.domain.empty() ? node.outputs().size() == outputs
                                                                     : node.outputs().size() >= outputs);
  if (!has_outputs) return Stop([&] { return Cat("the ", term.op, " has other outputs"); });

  const size_t bound = attributes_.size();
  ++nodes_;
  for (size_t i = 0; i < outputs; ++i) values_[index + i] = node.output(i);
  if (MatchAttributes(term, node)) {
    if (SolveOperands(index, node, false)) return true;
    const bool is_pair = term.operands.size() == 2 && node.input(0) != node.input(1);
    if (is_pair && (node.Has(kCommutative) || IsAnyOf(node, {"Min", "Max", "Sum", "Mean"}))) {
      const int is_loose = SwapMayChangeAZero(node) ? 1 : 0;
      loose_swaps_ += is_loose;
      if (SolveOperands(index, node, true)) return true;
      loose_swaps_ -= is_loose;
    }
  }
  for (size_t i = 0; i < outputs; ++i) values_[index + i] = nullptr;
  --nodes_;
  attributes_.resize(bound);
  return false;
}

bool Matcher::SolveOperands(int index, Node& node, bool swapped) {
  const Term& term = form_.terms[index];
  const size_t pending = goals_.size();
  const size_t moved_count = node.attributes.empty() ? 0 : MovedOperandsOf(term.domain, term.op).size();
  bool fits = true;
  for (size_t i = std::max({term.operands.size(), node.inputs().size(), moved_count + 1}); fits && i-- > 0;) {
    const MovedOperand* moved = MovedOperandAt(term, i);
    Value* value = OperandOf(rewriter_, node, swapped && i < 2 ? 1 - i : i, moved);
    const int axis_count = moved != nullptr && moved->attribute == "axes" ? AxisCountOf(node) : 0;
    if (i < term.operands.size() && term.operands[i] != kOmitted) {
      goals_.push_back({term.operands[i], value, index, axis_count});
    } else if (value != nullptr) {
      fits = Stop([&] { return Cat("the ", term.op, " has an operand ", i, ", and the pattern has none"); });
    }
  }
  if (fits && Solve()) return true;
  goals_.resize(pending);
  return false;
}

bool Matcher::InnerValuesArePrivate() {
  const auto is_matched = [&](const Use& use) {
    for (size_t i = 0; i < values_.size(); ++i) {
      if (form_.terms[i].kind == TermKind::kOp && NodeOf(static_cast<int>(i)) == use.node) return true;
    }
    return false;
  };
  const auto is_exempt = [&](const Value* value) {
    const auto is_it = [&](int term) { return values_[term] == value; };
    return std::ranges::any_of(form_.results, is_it) || std::ranges::any_of(form_.conditions, [&](int index) {
             return form_.terms[index].kind == TermKind::kShared &&
                    std::ranges::any_of(form_.terms[index].operands, is_it);
           });
  };
  for (size_t i = 0; i < values_.size(); ++i) {
    const Node* node = form_.terms[i].kind == TermKind::kOp ? NodeOf(static_cast<int>(i)) : nullptr;
    if (node == nullptr) continue;
    for (const Value* value : node->outputs()) {
      if (value == nullptr || is_exempt(value)) continue;
      // From outside a loop, its work would move into each round.
      if (value->pinned || value->graph != root_.graph() || !std::ranges::all_of(value->uses, is_matched)) {
        return Stop([&] { return Cat("'", value->name, "' has a user outside the pattern"); }, 3);
      }
    }
  }
  return true;
}

bool Matcher::Finish() {
  if (!std::ranges::all_of(literals_, [&](const Goal& goal) { return HoldsLiteral(goal); })) return false;
  GraphValuation valuation(rewriter_.evaluator(), form_, attributes_, values_);
  if (const Term* failed = valuation.FailedCondition()) {
    return Stop(
        [&] {
          const Fact* fact = valuation.FactOf(failed->operands[0]);
          return Cat(DescribeFailure(form_, *failed), fact != nullptr ? Cat(": it is ", *fact) : "");
        },
        2);
  }
  if (!InnerValuesArePrivate()) return false;
  for (size_t i = 0; i < values_.size(); ++i) {
    const Term& term = form_.terms[i];
    if (term.kind == TermKind::kOp && values_[i] != nullptr && !TakesTypesOf(term, *values_[i]->producer)) {
      return Stop([&] { return Cat("opset ", term.version, " has no ", term.op, " for these types"); }, 4);
    }
  }
  const Numerics numerics =
      std::max(form_.numerics, loose_swaps_ > 0 ? Numerics::kSpecialValues : Numerics::kExact);
  const Objection objection = take_({values_, valuation, numerics});
  return !objection || Stop([&] { return *objection; }, 5);
}

}  // namespace onnxfold::patterns
