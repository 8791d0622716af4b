#include "passes/interface/input_dims.h"

#include <algorithm>

#include "ir/text.h"

namespace onnxfold {
namespace {

bool HasOwnName(const DeclaredDim& dim) {
  return dim.form == DeclaredDim::kName && !dim.name.empty() && dim.name != "?" && dim.name != "*" &&
         dim.name != "None" && !dim.name.starts_with('-');
}

bool IsFixed(const DeclaredDim& dim) { return dim.form == DeclaredDim::kNumber && dim.number >= 0; }

}  // namespace

InputDims::InputDims(Model& model, bool distinct) : model_(model), distinct_(distinct) {
  for (Value* input : model.graph->inputs) {
    if (!input->is_constant()) input->fact = FactOf(*input);
  }
}

Fact InputDims::FactOf(const Value& input) {
  if (input.declared == nullptr) return {};
  const DeclaredType& type = *input.declared;
  Fact fact = {.kind = type.kind, .dtype = type.dtype};
  // A default is one of the values that the input takes, whatever its declaration says.
  const Tensor fallback =
      input.role == ValueRole::kDefaulted && input.stored != nullptr ? input.stored->tensor : Tensor();
  if (!type.ranked || std::ssize(type.dims) > kMaxRank) return fact;
  if (fallback && fallback.dims().size() != type.dims.size()) return fact;
  fact.ranked = true;
  for (size_t axis = 0; axis < type.dims.size(); ++axis) {
    const DeclaredDim& dim = type.dims[axis];
    if (IsFixed(dim) && (!fallback || fallback.dims()[axis] == dim.number)) {
      fact.dims.push_back(dim.number);
    } else {
      fact.dims.push_back(fact.is_tensor() ? SymbolFor(input, axis) : Expr::Unknown());
    }
  }
  return fact;
}

Expr InputDims::SymbolFor(const Value& input, size_t axis) {
  const DeclaredDim& dim = input.declared->dims[axis];
  const std::string position = Cat(input.name, ".", axis);
  if (!HasOwnName(dim) || input.role == ValueRole::kDefaulted) {
    names_.push_back(position);
    return by_position_[position] = model_.exprs.NewDim(position);
  }
  Exprs& symbols = symbols_[std::string(dim.name)];
  if (symbols.empty()) names_.emplace_back(dim.name);
  if (symbols.empty() || distinct_) symbols.push_back(model_.exprs.NewDim(distinct_ ? position : dim.name));
  return by_position_[position] = symbols.back();
}

absl::StatusOr<Exprs> InputDims::Find(std::string_view name) const {
  if (const auto found = symbols_.find(std::string(name)); found != symbols_.end()) return found->second;
  if (const auto found = by_position_.find(std::string(name)); found != by_position_.end()) {
    return Exprs{found->second};
  }
  return absl::InvalidArgumentError(
      Cat("no input has a dim named '", name, "'; ",
          names_.empty() ? "the inputs have no dynamic dims" : Cat("the dims are ", ListOfNames(names_))));
}

void InputDims::DeclarePinnedDims() {
  for (Value* input : model_.graph->inputs) {
    if (input->is_constant() || !input->fact.has_shape()) continue;
    input->fact.ResolveAll();
    std::vector<DeclaredDim> dims(input->declared->dims.begin(), input->declared->dims.end());
    dims.resize(input->fact.rank());
    bool changed = !input->declared->ranked;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const Expr dim = input->fact.dims[axis];
      if (!dim.is_constant() || IsFixed(dims[axis])) continue;
      dims[axis] = {.form = DeclaredDim::kNumber, .number = dim.value(), .extra = dims[axis].extra};
      changed = true;
    }
    if (!changed) continue;
    auto* type = model_.arena.New<DeclaredType>(*input->declared);
    type->ranked = true;
    type->dims = model_.arena.SaveArray<DeclaredDim>(dims);
    type->encoded = {};
    input->declared = type;
  }
}

std::string ListOfNames(const std::vector<std::string>& names) {
  constexpr size_t kMostListed = 40;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMostListed); ++i) text += Cat(i > 0 ? ", " : "", names[i]);
  return names.size() > kMostListed ? Cat(text, " and ", names.size() - kMostListed, " more") : text;
}

}  // namespace onnxfold
