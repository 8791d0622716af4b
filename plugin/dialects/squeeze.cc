// SqueezeV3, which is ONNX's Squeeze from opset 13.
#include <algorithm>

#include "plugin/dialects/ops.h"

namespace onnxfold::dialects {
namespace {

std::optional<Numbers> ConstantAxes(const Call& c, const Value& axes) {
  const auto elements = c.Elements(axes);
  return elements ? AsNumbers(*elements) : std::nullopt;
}

Outcome MarkDimsOfOne(const OpCall& c, const std::vector<Expr>& dims, std::vector<bool>& goes) {
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    goes[axis] = Proven(Eq(dims[axis], 1));
    if (!goes[axis] && !Disproven(Eq(dims[axis], 1))) return c.Decline("it has no axes, and a dim may be 1");
  }
  return ONNXFOLD_DONE;
}

Outcome MarkNamedAxes(const OpCall& c, const std::vector<Expr>& dims, const Numbers& axes,
                      std::vector<bool>& goes) {
  const int64_t rank = std::ssize(dims);
  for (const int64_t given : axes) {
    const auto invalid = [&](const std::string& rule) {
      return c.Invalid(
          "axis " + std::to_string(given) + rule, "",
          {{"source shape", ListText(c, dims)}, {"axes", ListText(c, {axes.begin(), axes.end()})}});
    };
    if (given < -rank || given >= rank) return invalid(" is out of range");
    const int64_t axis = given < 0 ? given + rank : given;
    if (goes[axis]) return invalid(" is repeated");
    if (Disproven(Eq(dims[axis], 1))) return invalid(" must have the size 1, but has " + c.Text(dims[axis]));
    c.Require(Eq(dims[axis], 1), "a squeezed dim must be 1");
    goes[axis] = true;
  }
  return ONNXFOLD_DONE;
}

}  // namespace

Outcome DefineSqueeze(const OpCall& c, const Node& node) {
  const Value& input = *node.inputs[0];
  const Value* axes_input = plugin::Input(node, 1);
  c.SetType(0, input.type);
  if (input.rank < 0) return c.Decline("its input's rank is not known");
  const std::optional<Numbers> axes = axes_input == nullptr ? Numbers() : ConstantAxes(c, *axes_input);
  if (!axes) return c.Decline("its axes are not constant");

  const std::vector<Expr> dims = c.Dims(input);
  std::vector<bool> goes(dims.size());
  const Outcome marked = axes->empty() ? MarkDimsOfOne(c, dims, goes) : MarkNamedAxes(c, dims, *axes, goes);
  if (marked != ONNXFOLD_DONE) return marked;
  if (axes_input != nullptr && axes->empty() && std::ranges::count(goes, true) > 0) {
    return c.Decline("an empty list of axes means all dims of 1 to some runtimes, and none to others");
  }
  std::vector<Expr> shape;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!goes[axis]) shape.push_back(dims[axis]);
  }
  c.SetShape(0, input.type, shape);
  return c.SetView(0, input);
}

void LowerSqueeze(const Editor& editor, const Node& node) {
  const Value* input = node.inputs[0];
  const Value* axes_input = plugin::Input(node, 1);
  const int64_t opset = editor.Opset(node);
  if (node.output_count != 1 || opset == 0) return;
  if (axes_input == nullptr) {
    editor.Replace(node.outputs[0], editor.Emit(node, "Squeeze", {input}));
  } else if (std::optional<Numbers> axes = ConstantAxes(editor, *axes_input)) {
    for (int64_t& axis : *axes) axis += axis < 0 && input->rank >= 0 ? input->rank : 0;
    if (axes->empty() || (opset < 11 && std::ranges::min(*axes) < 0)) return;
    editor.Replace(node.outputs[0], EmitWithAxes(editor, node, "Squeeze", input, *axes));
  } else if (opset >= 13 && axes_input->rank == 1) {
    editor.Replace(node.outputs[0],
                   editor.Emit(node, "Squeeze", {input, EmitAsInt64(editor, node, axes_input)}));
  }
}

}  // namespace onnxfold::dialects
