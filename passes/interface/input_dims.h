// The facts of a model's inputs, and the names by which a user refers to their dims.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/model.h"
#include "passes/interface/name_list.h"

namespace onnxfold {

// From a dim's name in the file to the one that the user gave it.
using FormerNames = absl::flat_hash_map<std::string_view, std::string_view>;

bool HasOwnName(const DeclaredDim& dim);
inline bool IsFixedDim(const DeclaredDim& dim) { return dim.form == DeclaredDim::kNumber && dim.number >= 0; }
const DeclaredType* WithDeclaredDims(Model& model, const DeclaredType& type,
                                     std::span<const DeclaredDim> dims);

class InputDims {
 public:
  // Gives each input its fact. With `distinct`, dims of one name get a symbol each.
  InputDims(Model& model, bool distinct, FormerNames former = {});

  // The symbols that a declared name or INPUT.AXIS stands for. The error is NotFound, and lists the valid
  // names.
  absl::StatusOr<Exprs> Find(std::string_view name) const;
  // That name, or else those that fit its wildcards.
  absl::StatusOr<std::vector<std::string_view>> Match(std::string_view typed) const;
  // Declares as a number each input dim that has come to be one.
  void DeclarePinnedDims();

 private:
  Fact FactOf(const Value& input);
  Expr SymbolFor(const Value& input, size_t axis);

  Model& model_;
  bool distinct_;
  FormerNames former_;
  absl::flat_hash_map<std::string_view, Exprs> symbols_;
  absl::flat_hash_map<std::string_view, Expr> by_position_;
  std::vector<std::string_view> names_;      // In the inputs' order.
  std::vector<std::string_view> positions_;  // Likewise.
};

}  // namespace onnxfold
