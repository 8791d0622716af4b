// The families of clean-up rules. Each function adds those of one file.
#pragma once

#include "passes/pipeline/pipeline.h"

namespace onnxfold {

// layout/
void AddTransposeRules(Pipeline& pipeline);
void AddRegionRules(Pipeline& pipeline);
void AddExpandRules(Pipeline& pipeline);
void AddConcatRules(Pipeline& pipeline);
void AddSliceRules(Pipeline& pipeline);
void AddSplitRules(Pipeline& pipeline);
void AddReduceRules(Pipeline& pipeline);

// arithmetic/
void AddCastRules(Pipeline& pipeline);
void AddConstantChainRules(Pipeline& pipeline);
void AddClampRules(Pipeline& pipeline);
void AddOptionalRules(Pipeline& pipeline);
void AddRangeRules(Pipeline& pipeline);

// absorb/
void AddAffineRules(Pipeline& pipeline);
void AddPadRules(Pipeline& pipeline);
void AddGemmRules(Pipeline& pipeline);

// quantized/
void AddQuantizedRules(Pipeline& pipeline);

// recompose/
void AddNormalizationRules(Pipeline& pipeline);
void AddGroupNormalizationRules(Pipeline& pipeline);
void AddNormWeightRules(Pipeline& pipeline);

// attention/
void AddAttentionRules(Pipeline& pipeline);

}  // namespace onnxfold
