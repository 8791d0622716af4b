#include "passes/interface/input_dims.h"

#include <algorithm>
#include <utility>

#include "ir/text.h"

namespace onnxfold {

bool HasOwnName(const DeclaredDim& dim) {
  return dim.form == DeclaredDim::kName && !dim.name.empty() && dim.name != "?" && dim.name != "*" &&
         dim.name != "None" && !dim.name.starts_with('-');
}

const DeclaredType* WithDeclaredDims(Model& model, const DeclaredType& type,
                                     std::span<const DeclaredDim> dims) {
  auto* changed = model.arena.New<DeclaredType>(type);
  changed->ranked = true;
  changed->dims = model.arena.SaveArray<DeclaredDim>(dims);
  changed->encoded = {};
  return changed;
}

InputDims::InputDims(Model& model, bool distinct, FormerNames former)
    : model_(model), distinct_(distinct), former_(std::move(former)) {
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
    if (IsFixedDim(dim) && (!fallback || fallback.dims()[axis] == dim.number)) {
      fact.dims.push_back(dim.number);
    } else {
      fact.dims.push_back(fact.is_tensor() ? SymbolFor(input, axis) : Expr::Unknown());
    }
  }
  return fact;
}

Expr InputDims::SymbolFor(const Value& input, size_t axis) {
  const DeclaredDim& dim = input.declared->dims[axis];
  const std::string_view position = positions_.emplace_back(model_.arena.Save(Cat(input.name, ".", axis)));
  if (!HasOwnName(dim) || input.role == ValueRole::kDefaulted) {
    names_.push_back(position);
    return by_position_[position] = model_.exprs.NewDim(position);
  }
  Exprs& symbols = symbols_[dim.name];
  if (symbols.empty()) names_.emplace_back(dim.name);
  if (symbols.empty() || distinct_) symbols.push_back(model_.exprs.NewDim(distinct_ ? position : dim.name));
  return by_position_[position] = symbols.back();
}

absl::StatusOr<Exprs> InputDims::Find(std::string_view name) const {
  const bool is_former = !symbols_.contains(name) && former_.contains(name);
  if (const auto found = symbols_.find(is_former ? former_.at(name) : name); found != symbols_.end())
    return found->second;
  if (const auto found = by_position_.find(name); found != by_position_.end()) return Exprs{found->second};
  NameList list("dim");
  for (const std::string_view known : names_) list.Add(known);
  return absl::NotFoundError(Cat("no input has a dim named '", name, "'; ",
                                 names_.empty() ? "the inputs have no dynamic dims" : list.Choices(name)));
}

absl::StatusOr<std::vector<std::string_view>> InputDims::Match(std::string_view typed) const {
  const absl::Status literal = Find(typed).status();
  if (literal.ok()) return std::vector{typed};
  for (const auto* names : {&names_, &positions_}) {
    NameList list("dim");
    for (const std::string_view name : *names) list.Add(name);
    std::vector<std::string_view> found;
    for (const size_t position : list.Match(typed)) found.push_back((*names)[position]);
    if (!found.empty()) return found;
  }
  return literal;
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
      if (!dim.is_constant() || IsFixedDim(dims[axis])) continue;
      dims[axis] = {.form = DeclaredDim::kNumber, .number = dim.value(), .extra = dims[axis].extra};
      changed = true;
    }
    if (changed) input->declared = WithDeclaredDims(model_, *input->declared, dims);
  }
}

}  // namespace onnxfold
