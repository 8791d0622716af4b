// Writes a strided slice as Slice, Squeeze and Unsqueeze.
//
// Going forward, ONNX's Slice clamps as NumPy does. Going backward it does not, so begin:end:-k is in
// general two slices: the elements from just after `end` to just after `begin`, and those backward.
#include <algorithm>

#include "plugin/dialects/slice_spec.h"

namespace onnxfold::dialects {
namespace {

// Where each entry acts. With the rank unknown, axes behind the ellipsis count from the end.
struct AxisMap {
  AxisMap(const SliceSpec& spec, int32_t rank) {
    const int64_t taken = spec.AxesTaken();
    const int64_t made = spec.Count(SliceEntry::kRange) + spec.Count(SliceEntry::kNewAxis);
    int64_t from = 0;
    int64_t to = 0;
    for (size_t i = 0; i < spec.entries.size(); ++i) {
      const SliceEntry::Kind kind = spec.entries[i].kind;
      if (kind == SliceEntry::kEllipsis) {
        from += rank >= 0 ? rank - taken : -taken;
        to += rank >= 0 ? rank - taken : -made;
        continue;
      }
      has_negative |= from < 0 || to < 0;
      if (kind == SliceEntry::kShrink) squeezed.push_back(from);
      if (kind == SliceEntry::kNewAxis) unsqueezed.push_back(to);
      if (kind != SliceEntry::kShrink) ++to;
      if (kind == SliceEntry::kNewAxis) continue;
      const SliceEntry& entry = spec.entries[i];
      if (!entry.begin_masked || !entry.end_masked || entry.stride.number() != 1) {
        entries.push_back(static_cast<int64_t>(i));
        sliced.push_back(from);
      }
      ++from;
    }
  }

  Numbers entries;  // Those that do not take a whole axis.
  Numbers sliced;   // Their axes.
  Numbers squeezed;
  Numbers unsqueezed;
  bool has_negative = false;
};

struct ConstantSlice {
  void Add(int64_t axis, int64_t start, int64_t end, int64_t step) {
    axes.push_back(axis);
    starts.push_back(start);
    ends.push_back(end);
    steps.push_back(step);
  }
  bool has_steps() const {
    return std::ranges::any_of(steps, [](int64_t step) { return step != 1; });
  }

  Numbers starts;
  Numbers ends;
  Numbers axes;
  Numbers steps;
};

int64_t IndexAfter(int64_t index) { return index == -1 || index == kLargest ? kLargest : index + 1; }

// False if a coordinate that matters is not a number.
bool AddConstantEntry(const SliceEntry& entry, int64_t axis, Expr dim, ConstantSlice& first,
                      ConstantSlice& second) {
  if (entry.kind == SliceEntry::kShrink) {
    const std::optional<int64_t> index = entry.begin.number();
    if (index) first.Add(axis, *index, IndexAfter(*index), 1);
    return index.has_value();
  }
  const std::optional<int64_t> stride = entry.stride.number();
  if (!stride) return false;
  const bool backward = *stride < 0;
  const std::optional<int64_t> begin = entry.begin_masked ? (backward ? -1 : 0) : entry.begin.number();
  const std::optional<int64_t> end =
      entry.end_masked ? (backward ? kSmallest : kLargest) : entry.end.number();
  if (!begin || !end) return false;
  // Backward, the two agree unless `begin` lies before the first element. Runtimes also read an `end` of
  // INT32_MAX or INT64_MAX in a way of their own.
  const bool agrees =
      (*begin >= -1 || Proven(Le(0, dim + *begin))) && *end < std::numeric_limits<int32_t>::max();
  if (!backward || agrees) {
    first.Add(axis, *begin, *end, *stride);
  } else {
    first.Add(axis, IndexAfter(*end), IndexAfter(*begin), 1);
    second.Add(axis, -1, kSmallest, *stride);
  }
  return true;
}

class SliceLowering {
 public:
  SliceLowering(const Editor& editor, const Node& node, const SliceSpec& spec)
      : editor_(editor),
        node_(node),
        spec_(spec),
        map_(spec, node.inputs[0]->rank),
        opset_(editor.Opset(node)) {}

  void Run() {
    if (opset_ == 0 || (map_.has_negative && opset_ < 11)) return;
    const Value* result = node_.inputs[0];
    const std::vector<Expr> dims = editor_.Dims(*result);
    ConstantSlice first;
    ConstantSlice second;
    bool is_constant = true;
    for (size_t i = 0; i < map_.entries.size() && is_constant; ++i) {
      const Expr dim = dims.empty() ? editor_.Unknown() : dims[map_.sliced[i]];
      is_constant = AddConstantEntry(spec_.entries[map_.entries[i]], map_.sliced[i], dim, first, second);
    }
    if (opset_ < 10 && (!is_constant || first.has_steps() || second.has_steps())) return;
    if (!is_constant && std::string_view(node_.op) != "StridedSlice") return;
    result = is_constant ? Slice(Slice(result, first), second) : SliceByInputs(result);
    result = EmitWithAxes(editor_, node_, "Squeeze", result, map_.squeezed);
    result = EmitWithAxes(editor_, node_, "Unsqueeze", result, map_.unsqueezed);
    editor_.Replace(node_.outputs[0], result);
  }

 private:
  const Value* Emit(const char* op, const Editor::Values& inputs) const {
    return editor_.Emit(node_, op, inputs);
  }
  const Value* Vector(const Numbers& numbers) const { return EmitVector(editor_, node_, numbers); }
  const Value* All(int64_t number) const { return Vector(Numbers(map_.entries.size(), number)); }

  const Value* Slice(const Value* input, const ConstantSlice& slice) const {
    if (slice.axes.empty()) return input;
    if (opset_ < 10) {
      return editor_.Emit(
          node_, "Slice", {input},
          {plugin::IntsAttribute("starts", slice.starts), plugin::IntsAttribute("ends", slice.ends),
           plugin::IntsAttribute("axes", slice.axes)});
    }
    Editor::Values inputs = {input, Vector(slice.starts), Vector(slice.ends), Vector(slice.axes)};
    if (slice.has_steps()) inputs.push_back(Vector(slice.steps));
    return Emit("Slice", inputs);
  }

  // A bool for each sliced axis.
  template <typename Test>
  std::vector<uint8_t> Flags(const Test& test) const {
    std::vector<uint8_t> flags;
    for (const int64_t entry : map_.entries) flags.push_back(test(spec_.entries[entry]) ? 1 : 0);
    return flags;
  }

  // Nodes that nothing uses go again, so both choices may be emitted.
  const Value* Choose(const std::vector<uint8_t>& flags, const Value* if_set, const Value* otherwise) const {
    if (std::ranges::count(flags, 1) == 0) return otherwise;
    if (std::ranges::count(flags, 0) == 0) return if_set;
    return Emit("Where", {editor_.Constant(node_, ONNXFOLD_BOOL, {std::ssize(flags)}, flags.data()), if_set,
                          otherwise});
  }

  const Value* Coordinates(size_t input) const {
    const Value* list = EmitAsInt64(editor_, node_, node_.inputs[input]);
    return map_.entries.size() == spec_.entries.size() ? list : Emit("Gather", {list, Vector(map_.entries)});
  }

  const Value* After(const Value* index) const {
    const Value* is_last =
        Emit("Or", {Emit("Equal", {index, All(-1)}), Emit("Equal", {index, All(kLargest)})});
    return Emit("Where", {is_last, All(kLargest), Emit("Add", {index, All(1)})});
  }

  const Value* SliceByInputs(const Value* input) const {
    const auto shrinks = Flags([](const SliceEntry& entry) { return entry.kind == SliceEntry::kShrink; });
    const auto begin_masked = Flags([](const SliceEntry& entry) { return entry.begin_masked; });
    const auto end_masked = Flags([](const SliceEntry& entry) { return entry.end_masked; });
    const auto forward = Flags([](const SliceEntry& entry) {
      return entry.kind == SliceEntry::kShrink || Proven(Lt(0, entry.stride));
    });
    const Value* begins = Coordinates(1);
    const Value* ends = Coordinates(2);
    const Value* steps = Choose(shrinks, All(1), Coordinates(3));
    const Value* axes = Vector(map_.sliced);
    const Value* lows = Choose(begin_masked, All(0), begins);
    const Value* highs = Choose(shrinks, After(begins), Choose(end_masked, All(kLargest), ends));
    if (std::ranges::count(forward, 0) == 0) return Emit("Slice", {input, lows, highs, axes, steps});

    const Value* backward = Emit("Less", {steps, All(0)});
    const auto by_direction = [&](const Value* if_backward, const Value* otherwise) {
      return Emit("Where", {backward, if_backward, otherwise});
    };
    lows = by_direction(Choose(end_masked, All(0), After(ends)), lows);
    highs = by_direction(Choose(begin_masked, All(kLargest), After(begins)), highs);
    const Value* span = Emit("Slice", {input, lows, highs, axes});
    return Emit("Slice", {span, by_direction(All(-1), All(0)), by_direction(All(kSmallest), All(kLargest)),
                          axes, steps});
  }

  const Editor& editor_;
  const Node& node_;
  const SliceSpec& spec_;
  AxisMap map_;
  int64_t opset_;
};

}  // namespace

void LowerStridedSlice(const Editor& editor, const Node& node) {
  const SliceSpec spec = SliceSpec::Of(editor, node);
  if (node.output_count == 1 && spec.known) SliceLowering(editor, node, spec).Run();
}

}  // namespace onnxfold::dialects
