#include "passes/shape/rules.h"

namespace onnxfold {

void AddShapeRules(Pipeline& pipeline) {
  AddNoOpRules(pipeline);
  AddWholeIndexingRules(pipeline);
  AddViewRules(pipeline);
  AddIndexGridRules(pipeline);
  AddConstantOperandRules(pipeline);
  AddRebuildPass(pipeline);
}

}  // namespace onnxfold
