// The rules about shapes, by file.
#pragma once

#include "passes/pipeline/pipeline.h"

namespace onnxfold {

void AddNoOpRules(Pipeline& pipeline);
void AddWholeIndexingRules(Pipeline& pipeline);
void AddViewRules(Pipeline& pipeline);
void AddIndexGridRules(Pipeline& pipeline);
void AddConstantOperandRules(Pipeline& pipeline);
void AddRebuildPass(Pipeline& pipeline);

}  // namespace onnxfold
