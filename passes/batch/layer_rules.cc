// Batching rules for layers and matrix products.
#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"
#include "ir/text.h"
#include "kernels/formats/convert.h"
#include "passes/batch/rules.h"
#include "passes/edit/match.h"
#include "passes/edit/shapes.h"
#include "passes/interface/name_list.h"

namespace onnxfold::batch {
namespace {

// Sound: the op treats the entries of these operands' first axis separately.
Objection RunPerSample(Rows& rows, const Node& node, ListOf<size_t> data) {
  const Exprs& dims = DimsOf(node.input(0));
  const auto has_samples = [&](const Value* value) {
    return value == nullptr ||
           (!dims.empty() && !DimsOf(value).empty() && ProvenEqual(DimsOf(value)[0], dims[0]));
  };
  if (!std::ranges::all_of(data, [&](size_t i) { return has_samples(node.input(i)); }) ||
      !has_samples(node.output())) {
    return "its operands do not share their first axis";
  }
  return RunIn(Form::kJoined, rows, node, data);
}

// A Gemm for one row, as drafts that are only there to be batched.
Objection GemmInSteps(Rows& rows, const Node& node) {
  Rewriter& r = rows.rewriter();
  Objection objection;
  const auto step = [&](std::string_view op, ListOf<Value*> inputs) {
    const bool varies = std::ranges::any_of(inputs, [&](const Value* input) { return rows.Varies(input); });
    const Node& draft = *r.EmitNode(op, inputs, {}, 1);
    if (!varies) rows.SetShared(draft.output(), rows.Like(draft, rows.Operands(draft)).output());
    if (varies && !objection) objection = BatchNode(rows, draft);
    return draft.output();
  };
  const auto operand = [&](size_t i, std::string_view flag) {
    return IntOf(node, flag, 0) != 0 ? step("Transpose", {node.input(i)}) : node.input(i);
  };
  const auto scaled = [&](Value* value, std::string_view name) {
    const float factor = FloatOf(node, name, 1);
    const DType type = value->fact.dtype;
    if (factor != 1 && !IsFloat(type)) objection = "it scales integers";
    if (factor == 1 || objection) return value;
    double bits = 0;
    ConvertElements(DType::kFloat, &factor, type, &bits, 1);
    return step("Mul", {value, r.Constant(Tensor::Copy(type, {}, &bits))});
  };
  Value* a = operand(0, "transA");
  Value* b = operand(1, "transB");
  Value* result = scaled(step("MatMul", {a, b}), "alpha");
  if (node.input(2) != nullptr && FloatOf(node, "beta", 1) != 0)
    result = step("Add", {result, scaled(node.input(2), "beta")});
  if (!objection) rows.SetVarying(node.output(), rows.In(Form::kJoined, result));
  return objection;
}

// The letters that occur once, in order, after any ellipsis.
std::string ImpliedResult(std::string_view operands) {
  std::string letters;
  for (const char c : operands) {
    if (absl::ascii_isalpha(c) && std::ranges::count(operands, c) == 1) letters += c;
  }
  std::ranges::sort(letters);
  return operands.find("...") != std::string_view::npos ? "..." + letters : letters;
}

}  // namespace

Objection PerSample(Rows& rows, const Node& node) {
  // These outputs are statistics over the batch, and indices into all of it.
  if (std::ranges::any_of(node.outputs().subspan(1), [](const Value* value) { return value != nullptr; }) ||
      IntOf(node, "training_mode", 0) != 0) {
    return "it works across its first axis";
  }
  return RunPerSample(rows, node, {0});
}

Objection PairPerSample(Rows& rows, const Node& node) { return RunPerSample(rows, node, {0, 1}); }

// Sound: the axes before the last two broadcast, and a shared matrix treats the other's rows separately.
Objection MatMul(Rows& rows, const Node& node) {
  const size_t second = node.Is("QLinearMatMul") ? 3 : 1;
  std::array<Exprs, 2> dims = {DimsOf(node.input(0)), DimsOf(node.input(second))};
  if (dims[0].size() == 1) dims[0].insert(dims[0].begin(), 1);
  if (dims[1].size() == 1) dims[1].push_back(1);
  const bool has_weight = !rows.Varies(node.input(second)) && dims[1].size() == 2;
  for (size_t i = 1; i < node.inputs().size(); ++i) {
    const bool is_of_second = second == 1 ? i == 3 : i == 4 || i == 5;
    if (i == second || node.input(i) == nullptr || HasOneElement(node.input(i)) ||
        (is_of_second && has_weight))
      continue;
    return "it is quantised row by row";
  }
  if (has_weight) return RunBroadcast(rows, node, {0}, std::span(dims).first(1), true);
  return RunBroadcast(rows, node, {0, second}, dims, std::max(dims[0].size(), dims[1].size()) > 2);
}

Objection Gemm(Rows& rows, const Node& node) {
  Value* bias = node.input(2);
  if (!rows.Varies(node.input(0)) || rows.Varies(node.input(1)) || IntOf(node, "transA", 0) != 0)
    return GemmInSteps(rows, node);
  if (bias == nullptr || (!rows.Varies(bias) && WithRank(DimsOf(bias), 2)[0] == 1))
    return RunIn(Form::kJoined, rows, node, {0});
  const bool is_whole =
      rows.Varies(bias) && HasRank(bias, 2) && ProvenEqual(DimsOf(bias)[0], DimsOf(node.input(0))[0]);
  return is_whole ? RunIn(Form::kJoined, rows, node, {0, 2}) : GemmInSteps(rows, node);
}

// Sound: the batch is one more letter, which is not summed over.
Objection Einsum(Rows& rows, const Node& node) {
  const std::string_view equation = StringOf(node, "equation");
  char letter = 'a';
  while (letter <= 'z' && equation.find(letter) != std::string_view::npos) ++letter;
  const size_t arrow = equation.find("->");
  const std::vector<std::string_view> terms = SplitAt(equation.substr(0, arrow), ',');
  if (letter > 'z' || terms.size() != node.inputs().size()) return "its equation has no room for the batch";
  const std::string_view batch(&letter, 1);
  std::string batched;
  std::vector<size_t> data;
  for (size_t i = 0; i < terms.size(); ++i) {
    if (rows.Varies(node.input(i))) data.push_back(i);
    batched += Cat(i > 0 ? "," : "", rows.Varies(node.input(i)) ? batch : "", terms[i]);
  }
  batched += Cat(
      "->", batch,
      arrow != std::string_view::npos ? Cat(Trimmed(equation.substr(arrow + 2))) : ImpliedResult(equation));
  return RunIn(Form::kStacked, rows, node, data, {StringAttribute("equation", batched)});
}

// Sound: these ops have a batch axis of their own.
Objection Recurrent(Rows& rows, const Node& node) {
  constexpr size_t kLengths = 4;
  constexpr std::array<size_t, 4> kData = {0, kLengths, 5, 6};
  if (Objection objection = OnlyVarying(rows, node, kData)) return objection;
  const bool batch_first = IntOf(node, "layout", 0) != 0;
  std::vector<Value*> operands = rows.Operands(node);
  for (const size_t i : kData) {
    if (node.input(i) != nullptr)
      operands[i] = rows.JoinedAt(batch_first || i == kLengths ? 0 : 1, node.input(i));
  }
  const Node& like = rows.Like(node, operands);
  for (size_t i = 0; i < node.outputs().size(); ++i) {
    Value* result = node.output(i);
    if (result != nullptr)
      rows.SetVarying(result, rows.FromJoinedAt(batch_first ? 0
                                                : i == 0    ? 2
                                                            : 1,
                                                like.output(i), DimsOf(result)));
  }
  return std::nullopt;
}

// Sound: an axis that keeps its size at a scale of 1 is copied.
Objection Resize(Rows& rows, const Node& node) {
  if (Objection objection = OnlyVarying(rows, node, {0})) return objection;
  const int rank = node.input(0)->fact.rank();
  const Ints axes = IntsOf(node, "axes").value_or(Ints());
  const auto first = static_cast<size_t>(
      std::ranges::find_if(axes, [&](int64_t axis) { return axis == 0 || axis == -rank; }) - axes.begin());
  if (!axes.empty() && first == axes.size()) return RunPerSample(rows, node, {0});
  const std::string_view mode = StringOf(node, "coordinate_transformation_mode");
  if (rank == 0 || mode == "tf_crop_and_resize" ||
      StringOf(node, "keep_aspect_ratio_policy", "stretch") != "stretch") {
    return "it may resize its first axis";
  }
  if (node.input(3) != nullptr && node.input(3)->fact.StaticCount() != 0) {
    std::optional<Exprs> sizes = node.input(3)->fact.IntElements();
    if (!sizes || first >= sizes->size() || !ProvenEqual((*sizes)[first], DimsOf(node.input(0))[0]))
      return "it may resize its first axis";
    (*sizes)[first] = (*sizes)[first] * rows.batch();
    std::vector<Value*> operands = rows.Operands(node);
    operands[0] = rows.In(Form::kJoined, node.input(0));
    operands[3] = rows.Numbers(*sizes);
    rows.SetResults(node, rows.Like(node, operands));
    return std::nullopt;
  }
  const Value* operand = node.input(node.Is("Resize") && node.op->version >= 11 ? 2 : 1);
  const Bytes bytes = operand != nullptr && operand->fact.constant && operand->fact.dtype == DType::kFloat
                          ? operand->fact.constant.Read()
                          : Bytes();
  const Attribute* attribute = node.attribute("scales");
  const std::span<const float> scales = attribute != nullptr ? attribute->floats : bytes.As<float>();
  return first < scales.size() && scales[first] == 1 ? RunPerSample(rows, node, {0})
                                                     : "it may resize its first axis";
}

Objection Attention(Rows& rows, const Node& node) {
  Value* mask = node.input(3);
  if (mask == nullptr || (!rows.Varies(mask) && WithRank(DimsOf(mask), 4)[0] == 1))
    return RunPerSample(rows, node, {0, 1, 2, 4, 5, 6});
  std::vector<Value*> operands = rows.Operands(node);
  const Exprs dims = WithRank(DimsOf(mask), 4);
  if (!ProvenEqual(dims[0], DimsOf(node.input(0))[0]))
    return "its mask has another first axis than its queries";
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] != nullptr)
      operands[i] = rows.In(Form::kJoined, node.input(i), i == 3 ? dims : DimsOf(node.input(i)));
  }
  rows.SetResults(node, rows.Like(node, operands));
  return std::nullopt;
}

// With positions, the two caches are tables.
Objection RotaryEmbedding(Rows& rows, const Node& node) {
  return node.input(3) != nullptr ? RunPerSample(rows, node, {0, 3}) : RunPerSample(rows, node, {0, 1, 2});
}

}  // namespace onnxfold::batch
