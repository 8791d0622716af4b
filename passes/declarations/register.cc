#include "passes/declarations/declarations.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {

void AddDeclarationPasses(Pipeline& pipeline) {
  pipeline.passes.insert(pipeline.passes.begin(),
                         {{.name = "overwrite-input-shapes",
                           .summary = "Declares the inputs as --overwrite-input-shape says",
                           .stage = Stage::kPrepare,
                           .run = OverwriteInputShapes,
                           .required = true},
                          {.name = "hide-initializers",
                           .summary = "With --keep-initializers, hides their contents from every pass",
                           .stage = Stage::kPrepare,
                           .run = HideInitializers,
                           .required = true}});
  pipeline.passes.push_back({.name = "restore-initializers",
                             .summary = "Undoes hide-initializers",
                             .stage = Stage::kFinish,
                             .run = RestoreInitializers,
                             .required = true});
}

}  // namespace onnxfold
