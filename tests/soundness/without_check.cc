// Simplifies with one of the commit's checks switched off, to show that the tests need it:
//   without_check CHECK [--exact] [--keep=NAME] [--avoid-op=TYPE] IN OUT
// Some checks are there for users' rules, as no built-in one makes those mistakes. So it adds careless rules.
#include <fstream>
#include <iostream>

#include "ir/status_macros.h"
#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/pipeline/pipeline.h"
#include "proto/model_io.h"

namespace onnxfold {
namespace {

bool TakeLastResult(Rewriter& rewriter, Node& node) {
  return rewriter.Replace(node, node.graph()->output_values().back());
}

bool ForgetKeptAxes(Rewriter& rewriter, Node& node) {
  return rewriter.Replace(node, rewriter.Emit("ReduceMax", {node.input(0)}, {IntAttribute("keepdims", 0)}));
}

// Cosh is even, so this is sound unless the value between the two is kept.
bool DropSignOfSlope(Rewriter& rewriter, Node& node) {
  Node* inner = node.input(0)->producer;
  if (inner == nullptr || !inner->Is("LeakyRelu") || FloatOf(*inner, "alpha", 0) >= 0) return false;
  rewriter.SetAttribute(*inner, FloatAttribute("alpha", -FloatOf(*inner, "alpha", 0)));
  return true;
}

absl::Status SimplifyWithout(std::span<const std::string_view> arguments) {
  Pipeline pipeline = Pipeline::Standard();
  std::erase_if(pipeline.checks, [&](const EditCheck& check) { return check.name == arguments[0]; });
  pipeline.rules.push_back({"careless-order", "", {"Sinh"}, TakeLastResult, Numerics::kExact});
  pipeline.rules.push_back({"careless-shape", "", {"ReduceL1"}, ForgetKeptAxes, Numerics::kExact});
  pipeline.rules.push_back({"careless-kept", "", {"Cosh"}, DropSignOfSlope, Numerics::kExact});
  Settings settings;
  for (const std::string_view flag : arguments) {
    const std::string value(flag.substr(flag.find('=') + 1));
    settings.fold.exact |= flag == "--exact";
    if (flag.starts_with("--keep=")) settings.keep.push_back(value);
    if (flag.starts_with("--avoid-op=")) settings.avoid_ops.push_back(value);
    if (flag.starts_with("--report=")) std::ofstream(value) << "{}";
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<Model> model, LoadModel(arguments[arguments.size() - 2]));
  RETURN_IF_ERROR(pipeline.Run(*model, settings, MakeSchemas(*model).get()).status());
  ASSIGN_OR_RETURN(const std::string bytes, SaveModelToBytes(*model));
  std::ofstream(std::string(arguments.back()), std::ios::binary) << bytes;
  return absl::OkStatus();
}

}  // namespace
}  // namespace onnxfold

int main(int argc, char** argv) {
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  if (arguments.size() < 3) {
    for (const onnxfold::EditCheck& check : onnxfold::StandardChecks()) std::cout << check.name << "\n";
    return 0;
  }
  const absl::Status status = onnxfold::SimplifyWithout(arguments);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 2;
}
