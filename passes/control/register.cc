#include "passes/pipeline.h"

namespace onnxfold {

void AddControlRules(Pipeline& /*pipeline*/) {}

}  // namespace onnxfold
