// A model as a ModelProto.
#pragma once

#include "ir/model.h"
#include "proto/write/encoder.h"
#include "proto/write/messages.h"

namespace onnxfold {

// Reads no large tensor. Without a placement, all data lies in the model.
Encoded EncodeModel(const Model& model, const Placement& placement = {});

}  // namespace onnxfold
