// A converter with an ONNX of its own, which calls onnxfold as one pass of its pipeline and then writes
// a listing for a device that cannot compute shapes.
#include <onnxfold/model_proto.h>

#include <fstream>
#include <iostream>

#include "onnx-ml.pb.h"

namespace {

bool Import(const char* path, onnx::ModelProto& model) {
  std::ifstream file(path, std::ios::binary);
  if (file && model.ParseFromIstream(&file)) return true;
  std::cerr << "cannot read " << path << '\n';
  return false;
}

bool Fold(onnx::ModelProto& model) {
  onnxfold::Options options;
  options.lower_dialects = true;
  options.strict = true;
  const onnxfold::Result<onnxfold::Report> report = onnxfold::SimplifyProto(model, options);
  if (!report.ok()) {
    std::cerr << report.error().message << '\n';
    return false;
  }
  std::cout << "# " << report->before.nodes << " nodes became " << report->after.nodes << '\n';
  return true;
}

bool Export(const onnx::ModelProto& model) {
  for (const onnx::NodeProto& node : model.graph().node()) {
    if (node.op_type() == "Shape") {
      std::cerr << "the device cannot compute the shape of " << node.input(0) << '\n';
      return false;
    }
    std::cout << node.op_type();
    for (const std::string& output : node.output()) std::cout << ' ' << output;
    std::cout << '\n';
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: converter MODEL.onnx\n";
    return 2;
  }
  onnx::ModelProto model;
  return Import(argv[1], model) && Fold(model) && Export(model) ? 0 : 1;
}
