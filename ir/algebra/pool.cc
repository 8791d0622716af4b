#include <algorithm>
#include <new>

#include "absl/hash/hash.h"
#include "absl/types/span.h"
#include "ir/algebra/prover.h"
#include "ir/expr_pool.h"

namespace onnxfold {
namespace {

ExprNode KeyOf(ExprKind kind, int64_t constant, std::span<const Term> terms) {
  ExprNode key = {.kind = kind, .constant = constant, .terms = terms};
  key.hash = absl::HashOf(kind, constant, absl::MakeConstSpan(terms.data(), terms.size()));
  return key;
}

}  // namespace

bool ExprPool::NodeEqual::operator()(const ExprNode* a, const ExprNode* b) const {
  return a->kind == b->kind && a->constant == b->constant && std::ranges::equal(a->terms, b->terms);
}

ExprNode* ExprPool::NewNode(const ExprNode& contents) {
  auto* node = arena_.New<ExprNode>(contents);
  if (!Expr::CanHold(node)) throw std::bad_alloc();
  if (!has_started_) first_nodes_.push_back(node);
  return node;
}

ExprPool::State ExprPool::CaptureStart() {
  has_started_ = true;
  State state = {nodes_, relations_, constrained_};
  for (const ExprNode* node : first_nodes_) state.first_nodes.push_back(*node);
  return state;
}

ExprPool::State ExprPool::Exchange(State state) {
  nodes_.swap(state.nodes);
  relations_.swap(state.relations);
  constrained_.swap(state.constrained);
  for (size_t i = 0; i < first_nodes_.size(); ++i) std::swap(*first_nodes_[i], state.first_nodes[i]);
  ++epoch_;
  return state;
}

ExprNode* ExprPool::NewSymbol(Interval range) {
  ExprNode* symbol = NewNode({});
  symbol->pool = this;
  symbol->scope = static_cast<uint16_t>(scope_);
  symbol->id = symbol->newest_symbol = next_id_++;
  symbol->assumed = range;
  return symbol;
}

Expr ExprPool::NewDim(std::string_view name) {
  ExprNode* symbol = NewSymbol({0, kInt64Max});
  symbol->name = arena_.Save(name);
  return Expr::Of(symbol);
}

Expr ExprPool::NewData(Interval range) {
  ExprNode* symbol = NewSymbol(range);
  symbol->has_data = true;
  return Expr::Of(symbol);
}

Expr ExprPool::Index(int axis_from_end, Expr length) {
  if (!length.known() || HasIndex(length)) return Expr::Unknown();
  if (length == 1) return 0;
  const Term operand = {1, length};
  return Intern(ExprKind::kIndex, axis_from_end, {&operand, 1});
}

Expr ExprPool::AsDim(Expr e) { return WithoutDataMark(e); }

Expr ExprPool::Opaque(Expr e, OpaqueRole role) {
  // An index has to stay in sight, for whoever moves the axes.
  if (e.node() == nullptr || HasIndex(e)) return e.is_constant() ? e : Expr::Unknown();
  const Term operand = {1, e};
  if (const ExprNode* known = Find(ExprKind::kOpaque, role, {&operand, 1})) return Expr::Of(known);
  const Interval range = Bounds(e);
  const Expr opaque = Intern(ExprKind::kOpaque, role, {&operand, 1});
  opaque.node()->assumed = range;
  if (role == kDataAsSize) e.node()->as_size = opaque;
  return opaque;
}

const ExprNode* ExprPool::Find(ExprKind kind, int64_t constant, std::span<const Term> terms) const {
  const ExprNode key = KeyOf(kind, constant, terms);
  const auto found = nodes_.find(&key);
  return found == nodes_.end() ? nullptr : *found;
}

Expr ExprPool::Intern(ExprKind kind, int64_t constant, std::span<const Term> terms) {
  const ExprNode key = KeyOf(kind, constant, terms);
  if (const auto found = nodes_.find(&key); found != nodes_.end()) return Expr::Of(*found);

  ExprNode* node = NewNode(key);
  node->pool = this;
  node->id = next_id_++;
  node->terms = arena_.SaveArray(terms);
  for (const Term& term : terms) {
    const ExprNode* operand = term.factor.node();
    if (operand == nullptr) continue;
    node->has_index |= operand->has_index;
    node->has_data |= operand->has_data;
    node->overflows = std::max(node->overflows, operand->overflows);
    node->scope = std::max(node->scope, operand->scope);
    node->newest_symbol = std::max(node->newest_symbol, operand->newest_symbol);
    if (kind != ExprKind::kOpaque) node->weight += operand->weight;
  }
  if (kind == ExprKind::kOpaque && constant == kTooLarge && node->overflows < kMaxOverflows)
    ++node->overflows;
  if (kind == ExprKind::kIndex) node->has_index = true;
  if (kind == ExprKind::kIndex || (kind == ExprKind::kOpaque && constant == kDataAsSize))
    node->has_data = false;
  nodes_.insert(node);
  return Expr::Of(node);
}

std::span<const Expr> ExprPool::RelationsOf(const ExprNode& factor) const {
  const auto found = relations_.find(&factor);
  return found == relations_.end() ? std::span<const Expr>() : found->second;
}

}  // namespace onnxfold
