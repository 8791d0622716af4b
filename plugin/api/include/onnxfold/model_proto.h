// Simplifies the caller's own onnx::ModelProto, of whatever ONNX version and namespace.
#pragma once

#include <string>

#include "onnxfold/onnxfold.h"

namespace onnxfold {
inline namespace api {

// On an error, `model` stays as it was. It must hold its weights, and be under protobuf's 2 GB.
template <typename ModelProto>
Result<Report> SimplifyProto(ModelProto& model, const Options& options = {}) {
  std::string bytes;
  if (!model.SerializeToString(&bytes))
    return Error{Error::Kind::kBadInput, "the model cannot be serialised"};
  Result<Report> report = SimplifyBytes(bytes, bytes, options);
  if (!report.ok()) return report;
  ModelProto result;
  if (!result.ParseFromString(bytes)) return Error{Error::Kind::kInternal, "the result cannot be parsed"};
  model.Swap(&result);
  return report;
}

}  // namespace api
}  // namespace onnxfold
