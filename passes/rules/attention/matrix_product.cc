#include "passes/rules/attention/matrix_product.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/numeric/matrix/equation.h"
#include "passes/edit/match.h"

namespace onnxfold::attention {
namespace {

std::optional<MatrixProduct> ReadEinsum(const Node& node, size_t left, bool follows_left) {
  const Ints ranks = {node.input(0)->fact.rank(), node.input(1)->fact.rank()};
  const absl::StatusOr<numeric::Equation> equation =
      numeric::ParseEquation(StringOf(node, "equation"), ranks);
  if (!equation.ok()) return std::nullopt;
  const std::array<Ints, 3> labels = {equation->inputs[left], equation->inputs[1 - left], equation->output};
  const auto has = [&](size_t i, int64_t label) { return std::ranges::count(labels[i], label) == 1; };
  // For each of the three, the one label that only the other two have.
  std::array<int64_t, 3> lacked{};
  for (size_t i = 0; i < 3; ++i) {
    const Ints& others = labels[(i + 1) % 3];
    const auto found = std::ranges::find_if(
        others, [&](int64_t label) { return !has(i, label) && has((i + 2) % 3, label); });
    if (found == others.end()) return std::nullopt;
    lacked[i] = *found;
  }
  const auto [column, row, summed] = lacked;
  Ints lead;
  for (const int64_t label : labels[follows_left ? 0 : 2]) {
    if (std::ranges::count(lacked, label) == 0) lead.push_back(label);
  }
  const std::array<std::array<int64_t, 2>, 3> last = {{{row, summed}, {summed, column}, {row, column}}};
  std::array<Matrices, 3> parts = {{{node.input(left), {}}, {node.input(1 - left), {}}, {node.output(), {}}}};
  for (size_t i = 0; i < 3; ++i) {
    Ints order = lead;
    order.insert(order.end(), last[i].begin(), last[i].end());
    if (order.size() != labels[i].size()) return std::nullopt;
    for (const int64_t label : order) {
      if (!has(i, label)) return std::nullopt;
      parts[i].perm.push_back(std::ranges::find(labels[i], label) - labels[i].begin());
    }
  }
  // Runtimes broadcast the summed axis too.
  if (!ProvenEqual(parts[0].dims().back(), parts[1].Transposed().dims().back())) return std::nullopt;
  return MatrixProduct{parts[0], parts[1], parts[2]};
}

}  // namespace

Matrices Matrices::Of(Value* value) {
  Ints perm(value->fact.dims.size());
  std::iota(perm.begin(), perm.end(), 0);
  return {value, perm};
}

Exprs Matrices::dims() const {
  Exprs moved;
  for (const int64_t axis : perm) moved.push_back(value->fact.dims[static_cast<size_t>(axis)]);
  return moved;
}

Exprs Matrices::lead() const {
  Exprs all = dims();
  all.pop_back();
  all.pop_back();
  return all;
}

bool Matrices::is_plain() const { return std::ranges::is_sorted(perm); }

Matrices Matrices::Transposed() const {
  Matrices other = *this;
  std::swap(other.perm.back(), other.perm.end()[-2]);
  return other;
}

std::optional<MatrixProduct> ReadProduct(const Node& node, size_t left, bool follows_left) {
  for (const Value* value : {node.input(0), node.input(1), node.output()}) {
    if (!value->fact.has_shape() || value->fact.rank() < 2) return std::nullopt;
  }
  if (node.Is("Einsum")) return ReadEinsum(node, left, follows_left);
  const MatrixProduct plain = {Matrices::Of(node.input(0)), Matrices::Of(node.input(1)),
                               Matrices::Of(node.output())};
  return left == 0
             ? plain
             : MatrixProduct{plain.right.Transposed(), plain.left.Transposed(), plain.result.Transposed()};
}

}  // namespace onnxfold::attention
