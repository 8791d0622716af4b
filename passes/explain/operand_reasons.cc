// Finds the promise about the inputs' dims that would make a shape operand needless, by trying each
// promise that its expressions suggest.
#include <algorithm>

#include "absl/strings/str_join.h"
#include "ir/text.h"
#include "passes/explain/reasons.h"
#include "passes/shape/operand_choices.h"

namespace onnxfold {
namespace {

// A promise, as the form that it gives some symbols: at least 1 is s + 1, a multiple of 4 is 4 * s.
struct Promise {
  std::vector<std::pair<Expr, Expr>> forms;
  Reason reason;
};

void ForEachPart(Expr e, absl::FunctionRef<void(const ExprNode&)> visit) {
  const ExprNode* node = e.node();
  if (node == nullptr) return;
  visit(*node);
  if (node->is_leaf()) return;
  for (const Term& term : node->terms) ForEachPart(term.factor, visit);
}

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

// The inputs' named dims, in the order of the inputs.
Exprs NamedSymbolsIn(std::span<const Expr> list) {
  Exprs symbols;
  for (const Expr e : list) {
    ForEachPart(e, [&](const ExprNode& part) {
      const bool is_named = part.kind == ExprKind::kSymbol && !part.name.empty();
      if (is_named && std::ranges::count(symbols, Expr::Of(&part)) == 0) symbols.push_back(Expr::Of(&part));
    });
  }
  std::ranges::sort(symbols, {}, [](Expr symbol) { return symbol.node()->id; });
  return symbols;
}

std::string Listed(const Exprs& symbols, std::string_view last_joint) {
  std::string text;
  for (size_t i = 0; i < symbols.size(); ++i) {
    text += Cat(i == 0 ? "" : i + 1 == symbols.size() ? last_joint : ", ", "`", symbols[i].node()->name, "`");
  }
  return text;
}

std::string FlagFor(const Exprs& symbols, absl::FunctionRef<std::string(std::string_view)> flag) {
  std::vector<std::string> flags;
  for (const Expr symbol : symbols) flags.push_back(flag(symbol.node()->name));
  return absl::StrJoin(flags, " ");
}

Promise NotEmpty(const Exprs& symbols) {
  Promise promise = {
      .reason = {Cat(Listed(symbols, " or "), " may be 0"),
                 FlagFor(symbols, [](std::string_view name) { return Cat("--dim ", name, "=1.."); })}};
  for (const Expr symbol : symbols) promise.forms.emplace_back(symbol, symbol + 1);
  return promise;
}

Promise MultipleOf(const Exprs& symbols, int64_t divisor) {
  const auto flag = [&](std::string_view name) {
    return Cat("--assume \"", name, " % ", divisor, " == 0\"");
  };
  Promise promise = {.reason = {Cat(Listed(symbols, " or "), " may not be a multiple of ", divisor),
                                FlagFor(symbols, flag)}};
  for (const Expr symbol : symbols) promise.forms.emplace_back(symbol, symbol * divisor);
  return promise;
}

std::vector<Promise> PromisesFor(const Exprs& expressions) {
  const Exprs symbols = NamedSymbolsIn(expressions);
  std::vector<Promise> promises;
  Exprs maybe_zero;
  for (const Expr symbol : symbols) {
    if (ProvenLe(1, symbol)) continue;
    maybe_zero.push_back(symbol);
    promises.push_back(NotEmpty({symbol}));
  }
  if (maybe_zero.size() > 1) promises.push_back(NotEmpty(maybe_zero));

  constexpr size_t kMostPromises = 32;
  for (const Expr e : expressions) {
    ForEachPart(e, [&](const ExprNode& part) {
      if (part.is_leaf() || part.terms.size() != 2 || promises.size() >= kMostPromises) return;
      const Expr left = part.operand(0);
      const Expr right = part.operand(1);
      const Exprs own = NamedSymbolsIn(std::array{left, right});
      if (own.empty()) return;
      if (part.kind == ExprKind::kFloorDiv && right.is_constant()) {
        promises.push_back(MultipleOf(own, right.value()));
        promises.push_back(MultipleOf(symbols, right.value()));
      } else if (part.kind == ExprKind::kBroadcast && own.size() == 2 && left.node()->is_leaf() &&
                 right.node()->is_leaf()) {
        promises.push_back(
            {{{own[1], own[0]}},
             {Cat(Listed(own, " and "), " may differ"), Cat("--assume \"", own[0], " == ", own[1], "\"")}});
      } else if (part.kind == ExprKind::kMin && own.size() == 1 && (left == own[0] || right == own[0])) {
        const Expr limit = left == own[0] ? right : left;
        if (!limit.is_constant()) return;
        promises.push_back({{{own[0], Expr::Of(&part)}},
                            {Cat(Listed(own, ""), " may be above ", limit),
                             Cat("--dim ", own[0].node()->name, "=0..", limit)}});
      }
    });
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
  for (const Promise& promise : PromisesFor(ExpressionsOf(node))) {
    if (WouldBeConstant(promise, rewriter, node, input)) return promise.reason;
  }
  bool has_other_symbols = false;
  for (const Expr e : elements) {
    ForEachPart(e, [&](const ExprNode& part) { has_other_symbols |= part.is_leaf() && part.name.empty(); });
  }
  if (has_other_symbols) return {"a size is known only when the model runs"};
  const Exprs symbols = NamedSymbolsIn(elements);
  return {Cat(Listed(symbols, " and "), symbols.size() == 1 ? " is" : " are", " dynamic"),
          FlagFor(symbols, [](std::string_view name) { return Cat("--dim ", name, "=N"); })};
}

}  // namespace onnxfold
