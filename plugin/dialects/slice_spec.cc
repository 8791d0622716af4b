#include "plugin/dialects/slice_spec.h"

#include <algorithm>

namespace onnxfold::dialects {
namespace {

// An entry for each of 64 axes, as many new ones, and an ellipsis.
constexpr int64_t kMostEntries = 129;

struct CoordinateList {
  std::optional<std::vector<Expr>> entries;  // If its length is known.
  std::string fault;
};

CoordinateList ListOfAttribute(const Call& c, const Node& node, const std::string& name) {
  const auto numbers = c.Ints(node, name.c_str());
  if (!numbers) return {.fault = "the attribute " + name + " is missing"};
  if (std::ssize(*numbers) > kMostEntries) return {.fault = name + " has more entries than any slice"};
  std::vector<Expr> entries;
  for (const int64_t number : *numbers) entries.push_back(c.Number(number));
  return {entries};
}

CoordinateList ListOfInput(const Call& c, const Value& list, const std::string& name) {
  const bool is_index = list.type == ONNXFOLD_INT32 || list.type == ONNXFOLD_INT64;
  if ((list.type != 0 && !is_index) || (list.rank >= 0 && list.rank != 1)) {
    return {.fault = name + " must be a vector of int32 or int64"};
  }
  if (list.count > kMostEntries) return {.fault = name + " has more entries than any slice"};
  if (list.count < 0) return {};
  return {c.Elements(list).value_or(std::vector<Expr>(list.count, c.Unknown()))};
}

void ReadLists(const Call& c, const Node& node, SliceSpec& spec) {
  const std::string_view op = node.op;
  const std::string plural = op == "NPUIndexing" ? "s" : "";
  const auto read = [&](size_t input, const std::string& name) {
    return op == "StridedSlice" ? ListOfInput(c, *node.inputs[input], name) : ListOfAttribute(c, node, name);
  };
  std::optional<size_t> length;
  const auto take = [&](const CoordinateList& list, std::vector<Expr>& into) {
    if (spec.fault.empty()) spec.fault = list.fault;
    if (!list.entries) return;
    into = *list.entries;
    if (spec.fault.empty() && length.value_or(into.size()) != into.size()) {
      spec.fault = "begin, end and strides must have one length";
    }
    length = into.size();
  };
  take(read(1, "begin" + plural), spec.begins);
  take(read(2, "end" + plural), spec.ends);
  take(read(3, "strides"), spec.strides);
  if (!length || !spec.fault.empty()) return;
  spec.known = true;
  for (std::vector<Expr>* list : {&spec.begins, &spec.ends, &spec.strides})
    list->resize(*length, c.Unknown());
}

std::string FaultOfEntries(const SliceSpec& spec) {
  if (spec.Count(SliceEntry::kEllipsis) > 1) return "only one entry may be an ellipsis";
  for (size_t i = 0; i < spec.entries.size(); ++i) {
    const SliceEntry& entry = spec.entries[i];
    if (entry.takes_axis() && Proven(Eq(entry.stride, 0))) {
      return "the stride of entry " + std::to_string(i) + " must not be 0";
    }
    if (entry.kind == SliceEntry::kShrink && Proven(Lt(entry.stride, 0))) {
      return "entry " + std::to_string(i) + " shrinks its axis, so its stride must not be negative";
    }
  }
  return {};
}

}  // namespace

int64_t SliceSpec::Count(SliceEntry::Kind kind) const {
  return std::ranges::count(entries, kind, &SliceEntry::kind);
}

SliceSpec SliceSpec::Of(const Call& c, const Node& node) {
  SliceSpec spec;
  const auto mask = [&](const std::string& name) {
    const int64_t bits = c.Int(node, name.c_str(), 0);
    if (bits != 0) spec.masks += (spec.masks.empty() ? "" : " ") + name + "=" + std::to_string(bits);
    return [bits](size_t i) { return i < 64 && (static_cast<uint64_t>(bits) >> i & 1U) != 0; };
  };
  const auto begin_masked = mask("begin_mask");
  const auto end_masked = mask("end_mask");
  const auto is_ellipsis = mask("ellipsis_mask");
  const auto is_new_axis = mask("new_axis_mask");
  const auto shrinks = mask("shrink_axis_mask");
  ReadLists(c, node, spec);
  if (!spec.known) return spec;

  for (size_t i = 0; i < spec.begins.size(); ++i) {
    SliceEntry::Kind kind = shrinks(i) ? SliceEntry::kShrink : SliceEntry::kRange;
    if (is_new_axis(i)) kind = SliceEntry::kNewAxis;
    if (is_ellipsis(i)) kind = SliceEntry::kEllipsis;
    const bool is_range = kind == SliceEntry::kRange;
    spec.entries.push_back({kind, spec.begins[i], spec.ends[i], spec.strides[i], is_range && begin_masked(i),
                            is_range && end_masked(i)});
  }
  spec.fault = FaultOfEntries(spec);
  return spec;
}

}  // namespace onnxfold::dialects
