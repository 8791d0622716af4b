// The bytes that edits may add to a model: each by itself, and all together.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ir/model.h"
#include "kernels/op/call.h"
#include "passes/commit/edit.h"

namespace onnxfold {

// Growth up to here is never questioned, as long as it fits the budgets.
inline constexpr int64_t kModestGrowth = 64 << 10;

class GrowthLedger {
 public:
  GrowthLedger(Model& model, const FoldOptions& options, int64_t constant_bytes);

  std::optional<std::string> Fault(const Edit& edit);
  void Enter(const Edit& edit);
  // A model whose budget ran out says so in its metadata, so that a second run does not start afresh.
  void Close();

 private:
  Model& model_;
  int64_t max_growth_;
  int64_t budget_ = FoldOptions::kUnlimited;
  int64_t spent_ = 0;
  bool ran_out_ = false;
};

}  // namespace onnxfold
