#include "passes/pipeline.h"

namespace onnxfold {

void AddCleanUpRules(Pipeline& /*pipeline*/) {}
void AddSurgeryPasses(Pipeline& /*pipeline*/) {}

}  // namespace onnxfold
