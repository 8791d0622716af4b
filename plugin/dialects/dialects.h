// The plugin for the TensorFlow and Ascend ops that converters leave in ONNX files.
#pragma once

#include "onnxfold/plugin.h"

namespace onnxfold::dialects {

const OnnxfoldPlugin* Descriptor();

}  // namespace onnxfold::dialects
