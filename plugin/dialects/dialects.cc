#include "plugin/dialects/dialects.h"

#include <algorithm>
#include <array>

#include "plugin/dialects/ops.h"

namespace onnxfold::dialects {
namespace {

constexpr const char* kTensorFlow = "ai.onnx.converters.tensorflow";

struct DialectOp {
  const char* domain;
  const char* name;
  int32_t required_inputs;
  uint32_t flags;
  Outcome (*define)(const OpCall&, const Node&);
  void (*lower)(const Editor&, const Node&);
};

constexpr auto kOps = std::to_array<DialectOp>({
    {kTensorFlow, "StridedSlice", 4, 0, DefineStridedSlice, LowerStridedSlice},
    {"", "StridedSlice", 4, 0, DefineStridedSlice, LowerStridedSlice},
    {"", "StridedSliceD", 1, 0, DefineStridedSlice, LowerStridedSlice},
    {"npu", "NPUIndexing", 1, 0, DefineStridedSlice, LowerStridedSlice},
    {"", "NPUIndexing", 1, 0, DefineStridedSlice, LowerStridedSlice},
    {"", "SqueezeV3", 1, ONNXFOLD_VIEW, DefineSqueeze, LowerSqueeze},
    {kTensorFlow, "HistogramFixedWidth", 3, 0, DefineHistogram, nullptr},
    {"", "HistogramFixedWidth", 3, 0, DefineHistogram, nullptr},
});

void WarnOfWhatIsLeft(const Editor& editor) {
  editor.ForEachNode([&](const Node& node) {
    const auto is_its_op = [&](const DialectOp& op) { return plugin::Is(&node, op.name, op.domain); };
    if (std::ranges::none_of(kOps, is_its_op)) return;
    const bool by_output = *node.name == '\0' && node.output_count > 0 && node.outputs[0] != nullptr;
    editor.Warn(std::string(node.op) + " node '" + (by_output ? node.outputs[0]->name : node.name) +
                "' could not be lowered to standard ops");
  });
}

void AddDialects(plugin::Plugin& plugin) {
  const std::string flag = "lower-dialects";
  for (const DialectOp& op : kOps) {
    plugin.AddOp(op.domain, op.name, {op.required_inputs, op.flags | ONNXFOLD_ANY_INPUT}, op.define);
    if (op.lower == nullptr) continue;
    plugin.AddRule(flag, op.domain, op.name,
                   {"Writes TensorFlow's and Ascend's slices and squeezes with standard ops", 0, flag},
                   op.lower);
  }
  plugin.AddPass("warn-of-dialects", ONNXFOLD_STAGE_FINISH,
                 {"Warns of each dialect op that could not be lowered", 0, flag}, WarnOfWhatIsLeft);
}

}  // namespace

const OnnxfoldPlugin* Descriptor() {
  static const plugin::Plugin kPlugin("dialects", AddDialects);
  return kPlugin.descriptor();
}

std::string ListText(const Call& c, const std::vector<Expr>& list) {
  std::string text;
  for (const Expr entry : list) text += (text.empty() ? "" : ",") + c.Text(entry);
  return "[" + text + "]";
}

std::optional<Numbers> AsNumbers(const std::vector<Expr>& list) {
  Numbers numbers;
  for (const Expr entry : list) {
    const std::optional<int64_t> number = entry.number();
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

const Value* EmitVector(const Editor& editor, const Node& before, const Numbers& numbers) {
  return editor.Constant(before, ONNXFOLD_INT64, {std::ssize(numbers)}, numbers.data());
}

const Value* EmitAsInt64(const Editor& editor, const Node& before, const Value* value) {
  if (value->type == ONNXFOLD_INT64) return value;
  return editor.Emit(before, "Cast", {value}, {plugin::IntAttribute("to", ONNXFOLD_INT64)});
}

const Value* EmitWithAxes(const Editor& editor, const Node& before, const char* op, const Value* input,
                          const Numbers& axes) {
  if (axes.empty()) return input;
  if (editor.Opset(before) >= 13) return editor.Emit(before, op, {input, EmitVector(editor, before, axes)});
  return editor.Emit(before, op, {input}, {plugin::IntsAttribute("axes", axes)});
}

}  // namespace onnxfold::dialects
