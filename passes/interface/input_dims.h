// The facts of a model's inputs, and the names by which a user refers to their dims.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "ir/model.h"

namespace onnxfold {

class InputDims {
 public:
  // Gives each input its fact. With `distinct`, dims of one name get a symbol each.
  InputDims(Model& model, bool distinct);

  // The symbols that a declared name or INPUT.AXIS stands for. The error lists the valid names.
  absl::StatusOr<Exprs> Find(std::string_view name) const;
  // Declares as a number each input dim that has come to be one.
  void DeclarePinnedDims();

 private:
  Fact FactOf(const Value& input);
  Expr SymbolFor(const Value& input, size_t axis);

  Model& model_;
  bool distinct_;
  absl::flat_hash_map<std::string, Exprs> symbols_;
  absl::flat_hash_map<std::string, Expr> by_position_;
  std::vector<std::string> names_;  // In the inputs' order.
};

// As in "a, b, c", cut short if there are many.
std::string ListOfNames(const std::vector<std::string>& names);

}  // namespace onnxfold
