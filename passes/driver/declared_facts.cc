#include "passes/driver/declared_facts.h"

#include <algorithm>

namespace onnxfold {
namespace {

const DeclaredType* DeclarationOf(const Value& value) {
  if (value.declared != nullptr) return value.declared;
  for (const Use& use : value.uses) {
    if (use.node == value.graph->sink()) return value.graph->outputs[use.index].declared;
  }
  return nullptr;
}

Expr InputDimNamed(std::string_view name, const Graph& graph) {
  for (const Value* input : graph.inputs) {
    for (const Expr dim : input->fact.dims) {
      const ExprNode* symbol = NodeOfKind(dim, ExprKind::kSymbol);
      if (symbol != nullptr && !name.empty() && symbol->name == name) return dim;
    }
  }
  return Expr::Unknown();
}

}  // namespace

Fact DeclaredFact(const Value& value, const Model& model, const Settings& settings) {
  const DeclaredType* declared = DeclarationOf(value);
  if (declared == nullptr || declared->kind != ValueKind::kTensor || value.graph->function != nullptr)
    return {};
  Fact fact = {.kind = ValueKind::kTensor, .dtype = declared->dtype};
  if (!declared->ranked || std::ssize(declared->dims) > kMaxRank) return fact;
  fact.ranked = true;
  for (const DeclaredDim& dim : declared->dims) {
    if (dim.form == DeclaredDim::kNumber && dim.number >= 0) {
      fact.dims.push_back(dim.number);
    } else {
      const bool named = dim.form == DeclaredDim::kName && !settings.distinct_dims;
      fact.dims.push_back(named ? InputDimNamed(dim.name, *model.graph) : Expr::Unknown());
    }
  }
  return fact;
}

}  // namespace onnxfold
