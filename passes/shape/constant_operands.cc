// Shape operands that a constant can stand for, though the dims are dynamic.
#include "passes/edit/match.h"
#include "passes/edit/rewriter.h"
#include "passes/shape/operand_choices.h"
#include "passes/shape/rules.h"

namespace onnxfold {
namespace {

bool UseConstantOperands(Rewriter& r, Node& node) {
  for (size_t i = 1; i < node.inputs().size(); ++i) {
    const Value* operand = node.input(i);
    if (operand == nullptr || operand->fact.elements.empty() || operand->fact.dtype != DType::kInt64)
      continue;
    for (const OperandChoice& choice : ChoicesFor(node, i, r.settings())) {
      const std::optional<Ints> numbers = ConstantIn(choice.slots);
      if (!numbers || operand->fact.rank() > 1) continue;
      const Tensor vector = Tensor::Vector(*numbers);
      r.SetInput(node, i, r.Constant(operand->fact.rank() == 0 ? vector.Reshaped({}) : vector));
      return true;
    }
  }
  return false;
}

// Runtimes divide each size by its dim to get the scale, which is exact for a whole number.
bool ResizeByScales(Rewriter& r, Node& node) {
  const Value* sizes = node.input(3);
  const Fact& input = node.input(0)->fact;
  if (sizes == nullptr || sizes->fact.elements.empty() || !input.has_shape() ||
      node.attribute("axes") != nullptr) {
    return false;
  }
  if (StringOf(node, "coordinate_transformation_mode") == "tf_crop_and_resize" ||
      StringOf(node, "keep_aspect_ratio_policy", "stretch") != "stretch" ||
      sizes->fact.elements.size() != input.dims.size()) {
    return false;
  }
  constexpr int64_t kLargestScale = 1 << 12;
  std::vector<float> scales;
  for (size_t i = 0; i < input.dims.size(); ++i) {
    const Expr size = sizes->fact.elements[i];
    const std::optional<Expr> scale =
        ProvenEqual(size, input.dims[i]) ? 1 : ExactQuotient(size, input.dims[i]);
    if (!scale || !scale->is_constant() || scale->value() < 1 || scale->value() > kLargestScale) return false;
    scales.push_back(static_cast<float>(scale->value()));
  }
  r.SetInput(node, 2, r.Constant(Tensor::Copy(DType::kFloat, Ints{input.rank()}, scales.data())));
  r.SetInput(node, 3, nullptr);
  return true;
}

}  // namespace

void AddConstantOperandRules(Pipeline& pipeline) {
  pipeline.rules.push_back({"constant-shape-operands",
                            "Gives Expand, Slice and Gather constants that mean the same at every size",
                            {"Expand", "Slice", "Gather"},
                            UseConstantOperands,
                            Numerics::kExact});
  pipeline.rules.push_back({"resize-by-scales",
                            "Gives a Resize whole-number scales in place of computed sizes",
                            {"Resize"},
                            ResizeByScales,
                            Numerics::kExact});
}

}  // namespace onnxfold
