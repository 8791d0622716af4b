#include "passes/finish/finish.h"

namespace onnxfold {

absl::Status HideDisputedOperands(Rewriter& rewriter) {
  for (Graph* root : rewriter.model().RootGraphs()) {
    root->ForEachNode([&](Node& node) {
      Value* operand = node.disputed_input >= 0 ? node.input(node.disputed_input) : nullptr;
      if (operand == nullptr || !operand->is_constant()) return;
      rewriter.SetPosition(&node);
      rewriter.SetInput(node, node.disputed_input, rewriter.Emit("Identity", {operand}));
      rewriter.Commit(Numerics::kExact);
    });
  }
  return absl::OkStatus();
}

}  // namespace onnxfold
