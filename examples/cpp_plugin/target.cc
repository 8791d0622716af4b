// A plugin in C++ for a device that has no Pow: a rule that removes squares, and a pass that warns of
// whatever is left.
#include <onnxfold/plugin_cpp.h>

#include <string>

namespace {

using onnxfold::plugin::Editor;
using onnxfold::plugin::Node;
using onnxfold::plugin::Plugin;

// x^2 is x * x, and a scalar exponent does not change the shape.
void SquareByMul(const Editor& editor, const Node& pow) {
  const auto* x = pow.inputs[0];
  const auto* exponent = pow.inputs[1];
  if (x->type != ONNXFOLD_FLOAT || exponent->is_constant == 0 || exponent->rank != 0) return;
  const auto number = editor.Read<double>(*exponent);
  if (!number.empty() && number[0] == 2) editor.Replace(pow.outputs[0], editor.Emit(pow, "Mul", {x, x}));
}

void WarnOfPow(const Editor& editor) {
  editor.ForEachNode([&](const Node& node) {
    if (onnxfold::plugin::Is(&node, "Pow")) {
      editor.Warn(std::string("the device cannot compute '") + node.outputs[0]->name + "'");
    }
  });
}

void Fill(Plugin& plugin) {
  plugin.AddRule("square-by-mul", "", "Pow", {"Writes x^2 as x * x", ONNXFOLD_ROUNDS}, SquareByMul);
  plugin.AddPass("warn-of-pow", ONNXFOLD_STAGE_FINISH, {"Warns of each Pow that is left"}, WarnOfPow);
}

}  // namespace

const OnnxfoldPlugin* onnxfold_plugin(const OnnxfoldHost* /*host*/) {
  static const Plugin kPlugin("target", Fill);
  return kPlugin.descriptor();
}
