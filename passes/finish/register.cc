#include "passes/finish/finish.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {

void AddFinishingPasses(Pipeline& pipeline) {
  pipeline.rules.push_back({kWriteValueInfo,
                            "Gives inner values their inferred shapes, in declare-shapes",
                            {},
                            {},
                            Numerics::kExact});
  pipeline.passes.push_back(
      {.name = "hide-disputed-operands",
       .summary = "Puts an Identity after a constant that ONNX's inference would misread",
       .stage = Stage::kFinish,
       .run = HideDisputedOperands,
       .required = true});
  pipeline.passes.push_back({.name = "bind-outputs",
                             .summary = "Gives each output its name, through an Identity where it must",
                             .stage = Stage::kFinish,
                             .run = BindOutputs,
                             .required = true});
  pipeline.passes.push_back({.name = "declare-shapes",
                             .summary = "Writes the inferred shapes to value_info and the outputs",
                             .stage = Stage::kFinish,
                             .run = DeclareShapes,
                             .required = true});
}

}  // namespace onnxfold
