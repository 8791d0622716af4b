#include "passes/interface/cut.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "ir/status_macros.h"
#include "ir/text.h"
#include "passes/interface/dim_symbols.h"

namespace onnxfold {
namespace {

// An expression becomes a name, which the rest of the model takes for a dim of its own.
DeclaredDim DeclarationOfDim(Model& model, Expr dim) {
  constexpr size_t kLongestName = 48;
  dim = Resolve(dim);
  if (dim.is_constant()) return {.form = DeclaredDim::kNumber, .number = dim.value()};
  const std::string text = ToString(dim);
  const bool is_symbol = NodeOfKind(dim, ExprKind::kSymbol) != nullptr;
  if (HasOtherSymbols({&dim, 1}) || (!is_symbol && text.size() > kLongestName)) return {};
  return {.form = DeclaredDim::kName, .name = model.arena.Save(text)};
}

absl::StatusOr<const DeclaredType*> TypeAtCut(Model& model, const NamedValue& cut, const Fact& fact) {
  const DeclaredType* declared = cut.value->declared != nullptr ? cut.value->declared : cut.label.declared;
  if (fact.dtype == DType::kUndefined || (!fact.is_tensor() && fact.kind != ValueKind::kSequence)) {
    if (declared != nullptr && declared->kind != ValueKind::kUnknown) return declared;
    return absl::InvalidArgumentError(Cat("--inputs: the type of '", cut.label.name, "' is not known"));
  }
  std::vector<DeclaredDim> dims;
  for (const Expr dim : fact.dims) dims.push_back(DeclarationOfDim(model, dim));
  return model.arena.New<DeclaredType>(DeclaredType{.kind = fact.kind,
                                                    .dtype = fact.dtype,
                                                    .ranked = fact.ranked,
                                                    .dims = model.arena.SaveArray<DeclaredDim>(dims)});
}

}  // namespace

absl::Status CutFront(Model& model, const std::vector<NamedValue>& cuts, const Graph& front) {
  Graph& graph = *model.graph;
  std::vector<Value*> inputs;
  absl::flat_hash_set<const Value*> placed;
  for (size_t i = 0; i < cuts.size(); ++i) {
    Value* old = cuts[i].value;
    placed.insert(old);
    if (old->role == ValueRole::kInput) {
      inputs.push_back(old);
      continue;
    }
    Value* input = inputs.emplace_back(model.NewValue(&graph, cuts[i].label.name));
    input->role = ValueRole::kInput;
    ASSIGN_OR_RETURN(input->declared, TypeAtCut(model, cuts[i], front.output_values()[i]->fact));
    while (!old->uses.empty()) {
      const Use use = old->uses.back();
      use.node->SetInput(use.index, input);
    }
    // It lives on if another result of its node is needed.
    old->name = {};
    old->is_new = true;
  }
  for (Value* input : graph.inputs) {
    if (!placed.contains(input)) inputs.push_back(input);
  }
  graph.inputs = std::move(inputs);
  std::erase_if(graph.initializers, [&](const Value* value) { return placed.contains(value); });
  return absl::OkStatus();
}

absl::Status CheckCutRanks(const Graph& graph, const std::vector<std::string>& names) {
  for (const Value* input : graph.inputs) {
    if (!input->fact.is_tensor() || input->fact.ranked || std::ranges::count(names, input->name) == 0)
      continue;
    return absl::InvalidArgumentError(Cat("--inputs: the rank of '", input->name,
                                          "' is not known; add --input-shape ",
                                          ShellWord(Cat(input->name, ":DIMS"))));
  }
  return absl::OkStatus();
}

}  // namespace onnxfold
