#include "passes/interface/requirements.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/text.h"
#include "passes/edit/match.h"
#include "passes/interface/dim_symbols.h"

namespace onnxfold {
namespace {

constexpr int64_t kLongestPeriod = 4096;
// A bound beyond this is one of number formats, and not of the model.
constexpr int64_t kLargestBound = int64_t{1} << 22;
constexpr size_t kMostParts = 64;
constexpr size_t kMostExamined = 512;
constexpr size_t kLongestRequirement = 80;
constexpr size_t kMostRelations = 24;

using Sizes = absl::flat_hash_map<const ExprNode*, int64_t>;

// As it is written. The pool would first apply what is assumed, under which every requirement holds.
Expr ValueAt(Expr e, const Sizes& sizes) {
  const ExprNode* node = e.node();
  if (node == nullptr) return e;
  if (node->kind == ExprKind::kSymbol) return sizes.at(node);
  Exprs terms;
  for (const Term& term : node->terms) terms.push_back(ValueAt(term.factor, sizes) * term.coefficient);
  switch (node->kind) {
    case ExprKind::kSum:
      return std::accumulate(terms.begin(), terms.end(), Expr(node->constant));
    case ExprKind::kProduct:
      return Product(terms);
    case ExprKind::kFloorDiv:
      return FloorDiv(terms[0], terms[1]);
    case ExprKind::kMod:
      return FloorMod(terms[0], terms[1]);
    case ExprKind::kMin:
      return Min(terms[0], terms[1]);
    case ExprKind::kMax:
      return Max(terms[0], terms[1]);
    case ExprKind::kBroadcast:
      return Broadcast(terms[0], terms[1]);
    case ExprKind::kSelect:
      return Select(terms[0], terms[1], terms[2]);
    case ExprKind::kIsNonNegative:
      return Le(0, terms[0]);
    case ExprKind::kIsZero:
      return Eq(terms[0], 0);
    default:
      return terms[0];
  }
}

// A step of the one symbol that always adds the same to `e`. 0 if there is none, or no short one.
int64_t StepOf(Expr e) {
  const ExprNode* node = e.node();
  if (node == nullptr || node->kind == ExprKind::kSymbol) return 1;
  int64_t step = 0;
  if (node->kind == ExprKind::kOpaque) step = StepOf(node->operand(0));
  if (node->kind == ExprKind::kFloorDiv && node->operand(1).is_constant() && node->operand(1).value() > 0) {
    step = SaturatingMul(StepOf(node->operand(0)), node->operand(1).value());
  }
  for (size_t i = 0; node->kind == ExprKind::kSum && i < node->terms.size() && step <= kLongestPeriod; ++i) {
    step = std::lcm(i == 0 ? 1 : step, StepOf(node->operand(i)));
  }
  return step <= kLongestPeriod ? step : 0;
}

// left - right lies within the bounds.
struct Condition {
  Expr Difference(const Sizes& sizes) const { return ValueAt(left, sizes) - ValueAt(right, sizes); }
  bool HoldsAt(const Sizes& sizes) const {
    const Expr difference = Difference(sizes);
    return !difference.is_constant() || Interval{difference.value(), difference.value()}.Within(bounds);
  }
  std::string Text() const {
    if (bounds.lo == bounds.hi) return Cat(left, " == ", right == 0 ? Expr(bounds.lo) : right);
    return bounds.lo > kInt64Min ? Cat(left, " >= ", bounds.lo) : Cat(left, " <= ", bounds.hi);
  }

  Expr left;
  Expr right;
  Interval bounds;
  Exprs symbols;
};

// What is required of one dim alone.
struct DimRule {
  bool Allows(int64_t size) const { return remainders[static_cast<size_t>(size) % remainders.size()]; }

  Expr symbol;
  Interval bounds = {0, kInt64Max};
  std::vector<bool> remainders = {true};
};

// Takes a condition that repeats along the dim, and says whether it did.
bool AddPeriodic(const Condition& condition, DimRule& rule) {
  const ExprNode* symbol = rule.symbol.node();
  const int64_t step = std::lcm(StepOf(condition.left), StepOf(condition.right));
  const int64_t period = std::lcm(step, std::ssize(rule.remainders));
  if (period == 0 || period > kLongestPeriod ||
      condition.Difference({{symbol, 0}}) != condition.Difference({{symbol, step}})) {
    return false;
  }
  std::vector<bool> allowed;
  for (int64_t size = 0; size < period; ++size)
    allowed.push_back(rule.Allows(size) && condition.HoldsAt({{symbol, size}}));
  const auto repeats_after = [&](int64_t shift) {
    return period % shift == 0 && std::equal(allowed.begin() + shift, allowed.end(), allowed.begin());
  };
  int64_t shortest = 1;
  while (!repeats_after(shortest)) ++shortest;
  rule.remainders.assign(allowed.begin(), allowed.begin() + shortest);
  return true;
}

std::string RemaindersText(const DimRule& rule) {
  const size_t period = rule.remainders.size();
  const std::string remainder = Cat(NameInCondition(rule.symbol), " % ", period);
  std::string text;
  for (size_t first = 0, end = 0; first < period; first = end + 1) {
    for (end = first; end < period && rule.remainders[end];) ++end;
    if (end == first) continue;
    text += text.empty() ? "" : " or ";
    text += end == first + 1 ? Cat(remainder, " == ", first)
            : end == period  ? Cat(remainder, " >= ", first)
            : first == 0     ? Cat(remainder, " <= ", end - 1)
                             : Cat(first, " <= ", remainder, " <= ", end - 1);
  }
  return text;
}

// Small sizes and large ones that the rule allows.
Ints SamplesOf(const DimRule& rule, size_t count) {
  Ints sizes;
  const int64_t last = std::min(rule.bounds.hi, SaturatingAdd(rule.bounds.lo, 4 * kLongestPeriod));
  for (int64_t size = rule.bounds.lo; size < last && sizes.size() < count; ++size) {
    if (rule.Allows(size)) sizes.push_back(size);
  }
  for (int64_t size = last; size >= rule.bounds.lo && sizes.size() < count + 2; --size) {
    if (rule.Allows(size)) sizes.push_back(size);
  }
  return sizes;
}

class Requirements {
 public:
  explicit Requirements(const ExprPool& pool) {
    absl::flat_hash_set<const ExprNode*> seen;
    for (const ExprNode* node : pool.constrained()) {
      if (!seen.insert(node).second) continue;
      const Expr e = Expr::Of(node);
      if (node->replacement.known()) Add({e, node->replacement, {0, 0}});
      if (node->assumed.lo > kInt64Min) Add({e, 0, {.lo = node->assumed.lo}});
      if (node->assumed.hi < kLargestBound) Add({e, 0, {.hi = node->assumed.hi}});
    }
  }

  std::vector<std::string> Texts() {
    std::vector<std::string> texts;
    for (const auto& [id, rule] : rules_) {
      const std::string name = NameInCondition(rule.symbol);
      if (rule.bounds.lo == rule.bounds.hi) {
        texts.push_back(Cat(name, " == ", rule.bounds.lo));
        continue;
      }
      int64_t least = 1;
      while (least < rule.bounds.lo && least <= kLongestPeriod && !rule.Allows(least)) ++least;
      if (rule.bounds.lo > least) texts.push_back(Cat(name, " >= ", rule.bounds.lo));
      if (rule.bounds.hi < kLargestBound) texts.push_back(Cat(name, " <= ", rule.bounds.hi));
      if (rule.remainders.size() > 1) texts.push_back(RemaindersText(rule));
    }
    // A dim that equals others comes first, since that explains the most.
    std::stable_partition(others_.begin(), others_.end(),
                          [](const Condition& c) { return c.left.node()->kind == ExprKind::kSymbol; });
    for (size_t i = 0; i < std::min(others_.size(), kMostExamined) && listed_.size() < kMostRelations; ++i) {
      std::string text = others_[i].Text();
      Sizes sizes;
      if (text.size() > kLongestRequirement || !CanFail(others_[i], sizes)) continue;
      listed_.push_back(&others_[i]);
      texts.push_back(std::move(text));
    }
    return texts;
  }

 private:
  void Add(Condition condition) {
    const std::array<Expr, 2> sides = {condition.left, condition.right};
    size_t parts = 0;
    bool is_printable = true;
    ForEachPart(sides, [&](const ExprNode& part) {
      ++parts;
      is_printable &= part.kind != ExprKind::kOpaque || part.constant != kTooLarge;
    });
    condition.symbols = InputDimsIn(sides);
    if (parts > kMostParts || !is_printable || condition.symbols.empty() || HasOtherSymbols(sides)) return;
    for (const Expr symbol : condition.symbols) {
      const auto [entry, is_new] = rules_.try_emplace(symbol.node()->id, DimRule{symbol});
      if (is_new)
        entry->second.bounds = {std::max(symbol.node()->assumed.lo, RangeOf(Resolve(symbol)).lo),
                                std::min(symbol.node()->assumed.hi, RangeOf(Resolve(symbol)).hi)};
    }
    if (condition.symbols.size() == 1 && AddPeriodic(condition, rules_.at(condition.symbols[0].node()->id)))
      return;
    others_.push_back(std::move(condition));
  }

  // Whether some sizes break it, and none of what is listed. A miss only leaves a line out.
  bool CanFail(const Condition& condition, Sizes& sizes) const {
    const size_t count = condition.symbols.size();
    if (sizes.size() == count) {
      return !condition.HoldsAt(sizes) && std::ranges::all_of(listed_, [&](const Condition* other) {
        const auto has_size = [&](Expr symbol) { return sizes.contains(symbol.node()); };
        return !std::ranges::all_of(other->symbols, has_size) || other->HoldsAt(sizes);
      });
    }
    const ExprNode* symbol = condition.symbols[sizes.size()].node();
    bool can = false;
    for (const int64_t size : SamplesOf(rules_.at(symbol->id), count == 1 ? 128 : count == 2 ? 16 : 2)) {
      sizes[symbol] = size;
      can = can || (count <= 5 && CanFail(condition, sizes));
    }
    sizes.erase(symbol);
    return can;
  }

  std::map<uint32_t, DimRule> rules_;  // In the order of the inputs.
  std::vector<Condition> others_;
  std::vector<const Condition*> listed_;
};

}  // namespace

std::vector<std::string> DimRequirements(const Model& model) { return Requirements(model.exprs).Texts(); }

std::vector<std::string> BoundsAgainstEmptiness(const Graph& graph) {
  absl::flat_hash_set<Expr> lengths;
  for (const Value* input : graph.inputs) {
    for (const Use& use : input->uses) {
      const auto axis =
          use.node->Is("Concat") ? AxisIn(IntOf(*use.node, "axis", 0), input->fact.rank()) : std::nullopt;
      if (axis && use.index == 0) lengths.insert(Resolve(input->fact.dims[*axis]));
    }
  }
  std::vector<std::string> bounds;
  for (const Value* input : graph.inputs) {
    for (int axis = 0;
         input->role == ValueRole::kInput && input->fact.is_tensor() && axis < input->fact.rank(); ++axis) {
      const Expr dim = Resolve(input->fact.dims[axis]);
      if (!dim.is_constant() && !lengths.contains(dim)) bounds.push_back(Cat(input->name, ".", axis, "=1.."));
    }
  }
  return bounds;
}

}  // namespace onnxfold
