// The definitions and the lowerings of the dialects' ops.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "onnxfold/plugin_cpp.h"

namespace onnxfold::dialects {

using plugin::Call;
using plugin::Editor;
using plugin::Expr;
using plugin::Node;
using plugin::OpCall;
using plugin::Outcome;
using plugin::Value;

using Numbers = std::vector<int64_t>;

inline constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
inline constexpr int64_t kSmallest = std::numeric_limits<int64_t>::min();

// StridedSlice, StridedSliceD and NPUIndexing.
Outcome DefineStridedSlice(const OpCall& c, const Node& node);
void LowerStridedSlice(const Editor& editor, const Node& node);

Outcome DefineSqueeze(const OpCall& c, const Node& node);
void LowerSqueeze(const Editor& editor, const Node& node);

Outcome DefineHistogram(const OpCall& c, const Node& node);

// As in "[batch,3]".
std::string ListText(const Call& c, const std::vector<Expr>& list);
// Empty unless every entry is a number.
std::optional<Numbers> AsNumbers(const std::vector<Expr>& list);
// Squeeze or Unsqueeze in the opset's form. Without axes it is `input`.
const Value* EmitWithAxes(const Editor& editor, const Node& before, const char* op, const Value* input,
                          const Numbers& axes);
const Value* EmitVector(const Editor& editor, const Node& before, const Numbers& numbers);
const Value* EmitAsInt64(const Editor& editor, const Node& before, const Value* value);

}  // namespace onnxfold::dialects
