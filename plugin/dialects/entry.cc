#include "plugin/dialects/dialects.h"

const OnnxfoldPlugin* onnxfold_plugin(const OnnxfoldHost* /*host*/) {
  return onnxfold::dialects::Descriptor();
}
