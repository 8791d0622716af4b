// The rules and passes of this folder. Each function adds those of one file.
#pragma once

#include "passes/pipeline/pipeline.h"

namespace onnxfold::attention {

void AddOperandRules(Pipeline& pipeline);
void AddRotaryRules(Pipeline& pipeline);
void AddScaleRules(Pipeline& pipeline);
void AddRowRules(Pipeline& pipeline);
void AddAdvicePasses(Pipeline& pipeline);

}  // namespace onnxfold::attention
