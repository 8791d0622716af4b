// TopK and Unique, which order elements and then copy them.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "kernels/movement/families.h"
#include "kernels/movement/indexed/rows.h"

namespace onnxfold::movement {
namespace {

// Scalar operations for each element of a sort.
constexpr int64_t kSortWork = 32;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

using SortKeys = std::vector<uint64_t>;

SortKeys StringKeys(std::span<const std::string_view> strings) {
  std::vector<std::string_view> sorted(strings.begin(), strings.end());
  std::ranges::sort(sorted);
  SortKeys keys;
  for (const std::string_view text : strings)
    keys.push_back(std::ranges::lower_bound(sorted, text) - sorted.begin());
  return keys;
}

absl::StatusOr<SortKeys> FloatKeys(std::span<const double> values) {
  SortKeys keys;
  for (const double value : values) {
    if (std::isnan(value)) return Declined("runtimes order NaN differently");
    const auto bits = std::bit_cast<uint64_t>(value == 0 ? 0.0 : value);
    keys.push_back(value < 0 ? ~bits : bits | kSignBit);
  }
  return keys;
}

// For each element of input 0 an integer that orders as it does, so that one sort serves all types.
absl::StatusOr<SortKeys> KeysOfInput(OpContext& c) {
  const DType type = c.in(0).dtype;
  if (type == DType::kString) return StringKeys(c.Read<std::string_view>(0));
  if (IsFloat(type)) return FloatKeys(c.Read<double>(0));
  if (!IsIntegerOrBool(type)) return Declined("complex numbers have no order");
  const std::span<const uint64_t> values = c.Read<uint64_t>(0);
  SortKeys keys(values.begin(), values.end());
  if (IsSignedInteger(type)) {
    for (uint64_t& key : keys) key ^= kSignBit;
  }
  return keys;
}

Outcome WriteTopK(OpContext& c, int axis, bool largest) {
  ASSIGN_OR_RETURN(const SortKeys keys, KeysOfInput(c));
  const AxisSplit rows(c.Shape(0), axis);
  const int64_t k = c.OutShape(0)[axis];
  const size_t width = ElementWidth(c.in(0).dtype);
  const std::byte* const source = c.ReadRaw(0);
  std::byte* const values = c.WriteRaw(0);
  const std::span<int64_t> indices = c.Write<int64_t>(1);
  if (indices.empty()) return Done();

  std::vector<std::pair<uint64_t, int64_t>> line(rows.length);
  for (int64_t group = 0; group < rows.outer; ++group) {
    for (int64_t column = 0; column < rows.inner; ++column) {
      const auto offset = [&](int64_t i, int64_t length) {
        return (group * length + i) * rows.inner + column;
      };
      for (int64_t i = 0; i < rows.length; ++i) {
        const uint64_t key = keys[offset(i, rows.length)];
        line[i] = {largest ? ~key : key, i};
      }
      std::partial_sort(line.begin(), line.begin() + k, line.end());
      for (int64_t i = 0; i < k; ++i) {
        indices[offset(i, k)] = line[i].second;
        std::memcpy(values + offset(i, k) * width, source + offset(line[i].second, rows.length) * width,
                    width);
      }
    }
  }
  return Done();
}

Outcome TopK(OpContext& c) {
  const Fact& input = c.in(0);
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", -1), input.rank()));
  if (!c.has_input(1) && !c.HasAttribute("k")) return c.Invalid("it has no k");
  Expr k = c.has_input(1) ? AsSize(c, c.IntScalar(1)) : c.Int("k", 0);
  if (!k.known()) {
    if (c.InputsAreConstant()) return c.Invalid("k must be one integer within the dim");
    k = c.DataDim(0, axis);
  }
  RETURN_IF_ERROR(c.RequireLe(0, k, "zero and k"));
  RETURN_IF_ERROR(c.RequireLe(k, input.dims[axis], "k and the dim"));
  c.SetShape(0, input.dtype, input.dims).dims[axis] = k;
  c.SetShape(1, DType::kInt64, input.dims).dims[axis] = k;
  if (c.InputsAreConstant() && c.Int("sorted", 1) == 0 && k.value() > 1) {
    return Declined("the order of an unsorted TopK is the runtime's choice");
  }
  if (!c.Evaluate(SaturatingMul(c.Count(0), kSortWork))) return Done();
  return WriteTopK(c, axis, c.Int("largest", 1) != 0);
}

struct RowClasses {
  std::vector<int64_t> first;     // Of each class, the row where it first occurs.
  std::vector<int64_t> class_of;  // For each row.
  std::vector<int64_t> counts;
};

RowClasses ClassifyRows(const SortKeys& keys, const AxisSplit& rows, bool sorted) {
  const auto less = [&](int64_t a, int64_t b) {
    for (int64_t group = 0; group < rows.outer; ++group) {
      const auto row = [&](int64_t i) {
        return std::span(keys).subspan((group * rows.length + i) * rows.inner, rows.inner);
      };
      const auto [mine, theirs] = std::ranges::mismatch(row(a), row(b));
      if (mine != row(a).end()) return *mine < *theirs;
    }
    return false;
  };
  std::vector<int64_t> order(rows.length);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), less);

  RowClasses classes;
  std::vector<int64_t> leader(rows.length);
  for (const int64_t row : order) {
    if (classes.first.empty() || less(classes.first.back(), row)) classes.first.push_back(row);
    leader[row] = classes.first.back();
  }
  if (!sorted) std::ranges::sort(classes.first);
  std::vector<int64_t> class_of_leader(rows.length);
  for (int64_t i = 0; i < std::ssize(classes.first); ++i) class_of_leader[classes.first[i]] = i;
  classes.counts.resize(classes.first.size());
  for (const int64_t row : leader) ++classes.counts[classes.class_of.emplace_back(class_of_leader[row])];
  return classes;
}

Outcome Unique(OpContext& c) {
  const Exprs dims = c.HasAttribute("axis") ? c.in(0).dims : Exprs{Product(c.in(0).dims)};
  ASSIGN_OR_RETURN(const int axis, c.Axis(c.Int("axis", 0), static_cast<int>(dims.size())));
  const auto set_count = [&](Expr count) {
    c.SetShape(0, c.in(0).dtype, dims).dims[axis] = count;
    for (int i = 1; i < std::min(c.output_count(), 4); ++i)
      c.SetShape(i, DType::kInt64, {i == 2 ? dims[axis] : count});
  };
  set_count(Expr::Unknown());
  const bool has_empty_rows = IsEmpty(c.in(0)) && dims[axis] != 0;
  if (has_empty_rows || !c.Evaluate(SaturatingMul(c.Count(0), kSortWork))) {
    const Expr count = c.DataDim(0, axis);
    set_count(count);
    return c.RequireLe(count, dims[axis], "the unique elements and all");
  }
  ASSIGN_OR_RETURN(const SortKeys keys, KeysOfInput(c));
  const Ints shape = *ToInts(dims);
  const RowClasses classes = ClassifyRows(keys, AxisSplit(shape, axis), c.Int("sorted", 1) != 0);
  WriteRows(c, shape, axis, classes.first);
  if (c.has_output(1)) c.SetConstant(1, Tensor::Vector(classes.first));
  if (c.has_output(2)) c.SetConstant(2, Tensor::Vector(classes.class_of));
  if (c.has_output(3)) c.SetConstant(3, Tensor::Vector(classes.counts));
  return Done();
}

}  // namespace

void RegisterSorts(Registry& registry) {
  registry.Add("TopK", TopK, {.traits = kAlongAxis | kSelects});
  registry.Add("Unique", Unique, {.traits = kAnyElement | kStep, .since = 11});
}

}  // namespace onnxfold::movement
