#include "passes/interface/dim_symbols.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "ir/text.h"

namespace onnxfold {
namespace {

bool IsMadeOf(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) {
    return absl::ascii_isalnum(c) || !absl::ascii_isascii(c) || punctuation.find(c) != std::string_view::npos;
  });
}

}  // namespace

void ForEachPart(std::span<const Expr> list, absl::FunctionRef<void(const ExprNode&)> visit) {
  std::vector<Expr> pending(list.rbegin(), list.rend());
  absl::flat_hash_set<const ExprNode*> seen;
  while (!pending.empty()) {
    const ExprNode* node = pending.back().node();
    pending.pop_back();
    if (node == nullptr || !seen.insert(node).second) continue;
    visit(*node);
    for (size_t i = node->terms.size(); i-- > 0;) pending.push_back(node->operand(i));
  }
}

Exprs InputDimsIn(std::span<const Expr> list) {
  Exprs symbols;
  ForEachPart(list, [&](const ExprNode& part) {
    if (part.kind == ExprKind::kSymbol && !part.name.empty()) symbols.push_back(Expr::Of(&part));
  });
  std::ranges::sort(symbols, {}, [](Expr symbol) { return symbol.node()->id; });
  return symbols;
}

bool HasOtherSymbols(std::span<const Expr> list) {
  bool found = !std::ranges::all_of(list, &Expr::known);
  ForEachPart(list, [&](const ExprNode& part) {
    found |= part.kind == ExprKind::kIndex || (part.kind == ExprKind::kSymbol && part.name.empty());
  });
  return found;
}

std::string ShellWord(std::string_view text) {
  if (IsMadeOf(text, "_.,:=/+-")) return Cat(text);
  if (text.find_first_of("\"$`\\!") == std::string_view::npos) return Cat("\"", text, "\"");
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

std::string DimFlag(Expr symbol, std::string_view sizes) {
  return Cat("--dim ", ShellWord(Cat(symbol.node()->name, "=", sizes)));
}

std::string NameInCondition(Expr symbol) {
  const std::string_view name = symbol.node()->name;
  return IsMadeOf(name, "_.") ? Cat(name) : Cat("'", name, "'");
}

}  // namespace onnxfold
