#include "passes/interface/open_dims.h"

#include <algorithm>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/text.h"
#include "kernels/op/signature.h"
#include "passes/edit/match.h"
#include "passes/interface/dim_symbols.h"
#include "passes/interface/input_dims.h"

namespace onnxfold {
namespace {

// Whether the inputs' shapes do not decide this value's.
bool HasHiddenShape(const Fact& fact) {
  if (fact.items != nullptr) return std::ranges::any_of(*fact.items, HasHiddenShape);
  if (fact.kind == ValueKind::kOther) return false;
  Exprs dims = fact.dims;
  for (Expr& dim : dims) dim = Resolve(dim);
  return !fact.ranked || (!ToInts(dims) && HasOtherSymbols(dims));
}

// The size that the graph proves for a dim, or that it is broadcast against.
std::optional<int64_t> LikelySize(const Graph& graph, Expr symbol) {
  if (Resolve(symbol).is_constant()) return Resolve(symbol).value();
  for (const Node* node = graph.first(); !node->is_sink(); node = node->next()) {
    if (!node->checked || (!node->Has(kBroadcasts) && !node->Is("Expand")) || node->output() == nullptr)
      continue;
    const Exprs& result = node->output()->fact.dims;
    for (const Value* operand : node->inputs()) {
      const size_t rank = operand != nullptr ? std::min(operand->fact.dims.size(), result.size()) : 0;
      for (size_t back = 1; back <= rank; ++back) {
        const Expr size = result[result.size() - back];
        if (operand->fact.dims[operand->fact.dims.size() - back] == symbol && size.is_constant())
          return size.value();
      }
    }
  }
  return std::nullopt;
}

class OpenDims {
 public:
  explicit OpenDims(const Graph& graph) : graph_(graph) {
    for (const Value* input : graph.inputs) {
      if (!input->is_constant()) LookAtInput(*input);
    }
    graph.ForEachNode([&](const Node& node) { LookAtNode(node); });
  }

  std::string Text() const {
    std::string text;
    for (size_t i = 0; i < std::min(causes_.size(), kMostCauses); ++i)
      text += Cat(i > 0 ? "; " : "", causes_[i]);
    return causes_.size() > kMostCauses ? Cat(text, "; and ", causes_.size() - kMostCauses, " more") : text;
  }

 private:
  static constexpr size_t kMostCauses = 24;

  void LookAtInput(const Value& input) {
    const Fact& fact = input.fact;
    for (const Expr element : fact.elements) holders_.try_emplace(element, &input);
    if (fact.kind == ValueKind::kOther) return;
    if (!fact.has_shape() || input.declared == nullptr || input.declared->dims.size() != fact.dims.size()) {
      if (!fact.is_tensor() && !HasHiddenShape(fact)) return;
      causes_.push_back(fact.is_tensor() ? Cat("the rank of '", input.name, "' is open (--input-shape ",
                                               ShellWord(Cat(input.name, ":DIMS")), ")")
                                         : Cat("the input '", input.name, "' is no tensor of a fixed shape"));
      return;
    }
    for (size_t axis = 0; axis < fact.dims.size(); ++axis) {
      const DeclaredDim& dim = input.declared->dims[axis];
      const std::string name = HasOwnName(dim) ? Cat(dim.name) : Cat(input.name, ".", axis);
      if (IsFixedDim(dim) || !listed_.insert(name).second) continue;
      const auto size = causes_.size() < kMostCauses ? LikelySize(graph_, fact.dims[axis]) : std::nullopt;
      causes_.push_back(Cat("'", name, "' of '", input.name, "' is open (--dim ",
                            ShellWord(Cat(name, "=", size ? Cat(*size) : "N")), ")"));
    }
  }

  // A node is a cause if it is the first to have a shape that the inputs' shapes do not give.
  void LookAtNode(const Node& node) {
    const auto is_hidden = [](const Value* value) {
      return value != nullptr && !value->uses.empty() && HasHiddenShape(value->fact);
    };
    const auto result = std::ranges::find_if(node.outputs(), is_hidden);
    if (result == node.outputs().end()) return;
    // Where such a shape comes from an open input, a loop or an earlier node, that is listed.
    if (!causes_.empty() && std::ranges::any_of(node.inputs(), is_hidden)) return;
    bool is_new = !(*result)->fact.has_shape();
    std::string flag;
    ForEachPart((*result)->fact.dims, [&](const ExprNode& part) {
      if (part.kind != ExprKind::kSymbol || !part.name.empty()) return;
      is_new |= symbols_.insert(&part).second;
      const auto holder = holders_.find(Expr::Of(&part));
      if (holder != holders_.end())
        flag = Cat(" (--input-value ", ShellWord(Cat(holder->second->name, "=VALUE")), ")");
    });
    if (!is_new) return;
    const std::string subject = Cat("the ", QualifiedName(*node.op), " node '", NameOf(node), "' ");
    causes_.push_back(node.invalid ? Cat(subject, "is invalid")
                      : !node.valid
                          ? Cat(subject, "is of an unknown op (--plugin PATH)")
                          : Cat(subject, "makes a shape that is known only when the model runs", flag));
  }

  const Graph& graph_;
  std::vector<std::string> causes_;
  absl::flat_hash_set<std::string> listed_;
  absl::flat_hash_set<const ExprNode*> symbols_;
  absl::flat_hash_map<Expr, const Value*> holders_;  // The input that has a symbol as an element.
};

}  // namespace

std::string QualifiedName(const OpType& op) {
  return op.domain.empty() ? Cat(op.name) : Cat(op.domain, "::", op.name);
}

absl::Status RequireStatic(const Graph& graph) {
  const std::string causes = OpenDims(graph).Text();
  if (causes.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(Cat("--require-static: not every shape is fixed: ", causes));
}

std::vector<UnknownOp> FindUnknownOps(const Graph& graph, const Registry& registry) {
  std::vector<UnknownOp> ops;
  absl::flat_hash_map<const OpType*, std::optional<size_t>> places;
  absl::flat_hash_map<const Value*, size_t> hidden_by;
  const auto place_of = [&](const Node& node) {
    const OpType& op = *node.op;
    const auto [entry, is_first] = places.try_emplace(&op);
    if (is_first && registry.Find(op) == nullptr &&
        FindSignature(op.domain, op.name, op.version) == nullptr) {
      entry->second = ops.size();
      ops.push_back({.name = QualifiedName(op), .node = Cat(NameOf(node))});
    }
    return entry->second;
  };
  graph.ForEachNode([&](const Node& node) {
    std::optional<size_t> cause = node.valid || node.op->function != nullptr ? std::nullopt : place_of(node);
    if (cause) ++ops[*cause].count;
    for (size_t i = 0; !cause && !hidden_by.empty() && i < node.inputs().size(); ++i) {
      if (const auto found = hidden_by.find(node.input(i)); found != hidden_by.end()) cause = found->second;
    }
    if (!cause) return;
    for (const Value* result : node.outputs()) {
      if (result == nullptr || result->uses.empty() || !HasHiddenShape(result->fact)) continue;
      hidden_by[result] = *cause;
      ++ops[*cause].hidden;
    }
  });
  return ops;
}

}  // namespace onnxfold
