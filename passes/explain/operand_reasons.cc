// Finds the promise about the inputs' dims that would make a shape operand needless, by trying each
// promise that its expressions suggest.
#include <algorithm>

#include "absl/strings/str_join.h"
#include "ir/text.h"
#include "passes/explain/reasons.h"
#include "passes/interface/dim_symbols.h"
#include "passes/shape/operand_choices.h"

namespace onnxfold {
namespace {

// A promise, as the form that it gives some symbols: at least 1 is s + 1, a multiple of 4 is 4 * s.
struct Promise {
  std::vector<std::pair<Expr, Expr>> forms;
  Reason reason;
};

Exprs ExpressionsOf(const Node& node) {
  Exprs all;
  for (const auto& values : {node.inputs(), node.outputs()}) {
    for (const Value* value : values) {
      if (value == nullptr) continue;
      all.insert(all.end(), value->fact.dims.begin(), value->fact.dims.end());
      all.insert(all.end(), value->fact.elements.begin(), value->fact.elements.end());
    }
  }
  return all;
}

std::string Listed(const Exprs& symbols, std::string_view last_joint) {
  std::string text;
  for (size_t i = 0; i < symbols.size(); ++i) {
    text += Cat(i == 0 ? "" : i + 1 == symbols.size() ? last_joint : ", ", "`", symbols[i].node()->name, "`");
  }
  return text;
}

std::string FlagFor(const Exprs& symbols, absl::FunctionRef<std::string(Expr)> flag) {
  std::vector<std::string> flags;
  for (const Expr symbol : symbols) flags.push_back(flag(symbol));
  return absl::StrJoin(flags, " ");
}

Promise NotEmpty(const Exprs& symbols) {
  Promise promise = {.reason = {Cat(Listed(symbols, " or "), " may be 0"),
                                FlagFor(symbols, [](Expr symbol) { return DimFlag(symbol, "1.."); })}};
  for (const Expr symbol : symbols) promise.forms.emplace_back(symbol, symbol + 1);
  return promise;
}

Promise MultipleOf(const Exprs& symbols, int64_t divisor) {
  const auto flag = [&](Expr symbol) {
    return Cat("--assume ", ShellWord(Cat(NameInCondition(symbol), " % ", divisor, " == 0")));
  };
  Promise promise = {.reason = {Cat(Listed(symbols, " or "), " may not be a multiple of ", divisor),
                                FlagFor(symbols, flag)}};
  for (const Expr symbol : symbols) promise.forms.emplace_back(symbol, symbol * divisor);
  return promise;
}

// It counts samples, so nobody can promise a multiple of anything.
bool IsBatch(const Graph& graph, Expr symbol) {
  return std::ranges::any_of(graph.inputs, [&](const Value* input) {
    return input->fact.dims.size() > 1 && Resolve(input->fact.dims[0]) == symbol;
  });
}

// Each is tried for single dims first, so that none is named without need.
std::vector<Promise> PromisesFor(const Graph& graph, const Exprs& expressions) {
  const Exprs symbols = InputDimsIn(expressions);
  std::vector<Promise> promises;
  Exprs maybe_zero;
  for (const Expr symbol : symbols) {
    if (ProvenLe(1, symbol)) continue;
    maybe_zero.push_back(symbol);
    promises.push_back(NotEmpty({symbol}));
  }
  if (maybe_zero.size() > 1) promises.push_back(NotEmpty(maybe_zero));

  constexpr size_t kMostPromises = 32;
  Ints divisors;
  ForEachPart(expressions, [&](const ExprNode& part) {
    if (part.is_leaf() || part.terms.size() != 2 || promises.size() >= kMostPromises) return;
    const Expr left = part.operand(0);
    const Expr right = part.operand(1);
    const Exprs own = InputDimsIn(std::array{left, right});
    if (own.empty()) return;
    if (part.kind == ExprKind::kFloorDiv && right.is_constant() && right.value() > 1) {
      if (std::ranges::count(divisors, right.value()) == 0) divisors.push_back(right.value());
    } else if (part.kind == ExprKind::kBroadcast && own.size() == 2 && left.node()->is_leaf() &&
               right.node()->is_leaf()) {
      const std::string condition = Cat(NameInCondition(own[0]), " == ", NameInCondition(own[1]));
      promises.push_back(
          {{{own[1], own[0]}},
           {Cat(Listed(own, " and "), " may differ"), Cat("--assume ", ShellWord(condition))}});
    } else if (part.kind == ExprKind::kMin && own.size() == 1 && (left == own[0] || right == own[0])) {
      const Expr limit = left == own[0] ? right : left;
      if (!limit.is_constant()) return;
      promises.push_back(
          {{{own[0], Expr::Of(&part)}},
           {Cat(Listed(own, ""), " may be above ", limit), DimFlag(own[0], Cat("0..", limit))}});
    }
  });

  std::ranges::sort(divisors);
  for (const int64_t divisor : divisors) {
    Exprs extents;
    for (const Expr symbol : symbols) {
      if (IsBatch(graph, symbol) || ProvenLe(symbol, divisor - 1) || promises.size() >= 2 * kMostPromises)
        continue;
      extents.push_back(symbol);
      promises.push_back(MultipleOf({symbol}, divisor));
    }
    if (extents.size() > 1) promises.push_back(MultipleOf(extents, divisor));
  }
  return promises;
}

Fact Under(const Promise& promise, Fact fact) {
  const auto reform = [&](Expr& e) {
    e = Substitute(e, [&](const ExprNode& leaf) {
      const auto form = std::ranges::find(promise.forms, Expr::Of(&leaf), &std::pair<Expr, Expr>::first);
      return form != promise.forms.end() ? form->second : Expr::Of(&leaf);
    });
  };
  std::ranges::for_each(fact.dims, reform);
  std::ranges::for_each(fact.elements, reform);
  return fact;
}

// Asks the question that the rules ask, of a copy of the node whose facts keep the promise.
bool WouldBeConstant(const Promise& promise, Rewriter& rewriter, const Node& node, size_t input) {
  std::vector<Value> values(node.inputs().size() + 1);
  Node copy;
  copy.op = node.op;
  copy.attributes = node.attributes;
  copy.valid = true;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    if (node.input(i) == nullptr) continue;
    values[i].fact = Under(promise, node.input(i)->fact);
    copy.SetInput(i, &values[i]);
  }
  if (node.output() != nullptr) values.back().fact = Under(promise, node.output()->fact);
  copy.SetOutput(0, &values.back());
  return std::ranges::any_of(ChoicesFor(copy, input, rewriter.settings()), [](const OperandChoice& choice) {
    return ConstantIn(choice.slots).has_value();
  });
}

}  // namespace

Reason WhyOperandStays(Rewriter& rewriter, const Node& node, size_t input) {
  const Exprs& elements = node.input(input)->fact.elements;
  if (elements.empty()) return {"a rank is not known"};
  for (const Promise& promise : PromisesFor(*rewriter.model().graph, ExpressionsOf(node))) {
    if (WouldBeConstant(promise, rewriter, node, input)) return promise.reason;
  }
  const Exprs symbols = InputDimsIn(elements);
  if (HasOtherSymbols(elements) || symbols.empty()) return {"a size is known only when the model runs"};
  return {Cat(Listed(symbols, " and "), symbols.size() == 1 ? " is" : " are", " dynamic"),
          FlagFor(symbols, [](Expr symbol) { return DimFlag(symbol, "N"); })};
}

}  // namespace onnxfold
