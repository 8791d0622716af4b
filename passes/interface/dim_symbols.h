// The inputs' dims that an expression is made of, and the flags that state something about one.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ir/expr_pool.h"

namespace onnxfold {

// Visits each part once, also inside what is opaque to the prover.
void ForEachPart(std::span<const Expr> list, absl::FunctionRef<void(const ExprNode&)> visit);
// In the order of the inputs.
Exprs InputDimsIn(std::span<const Expr> list);
// Whether it also depends on a size or an element that no input's shape gives.
bool HasOtherSymbols(std::span<const Expr> list);

// One word for a shell.
std::string ShellWord(std::string_view text);
// As in --dim seq=1..
std::string DimFlag(Expr symbol, std::string_view sizes);
// As a condition spells it.
std::string NameInCondition(Expr symbol);

}  // namespace onnxfold
