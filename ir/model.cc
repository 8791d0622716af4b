#include "ir/model.h"

#include <algorithm>

#include "ir/text.h"

namespace onnxfold {
namespace {

std::string_view CanonicalDomain(std::string_view domain) { return domain == "ai.onnx" ? "" : domain; }

}  // namespace

// The stocks are made after `graph` is.
Model::Model() { graph = NewGraph(); }

size_t Model::KeyHash::operator()(const FunctionKey& key) const {
  const auto& [domain, name, overload] = key;
  const TextHash hash;
  return domain.empty() && overload.empty() ? hash(name)
                                            : absl::HashOf(hash(domain), hash(name), hash(overload));
}

Graph* Model::NewGraph(Function* function) {
  Graph* made = graphs_.New();
  made->function = function;
  made->opsets = function != nullptr ? &function->opsets : &opsets;
  return made;
}

Node* Model::NewNode(const OpType* op) {
  Node* node = nodes_.New();
  node->op = op;
  return node;
}

Value* Model::NewValue(Graph* owner, std::string_view name) {
  Value* value = values_.New();
  value->graph = owner;
  value->name = name;
  return value;
}

Value* Model::NewConstant(Graph* owner, std::string_view name, Tensor tensor) {
  Value* value = NewValue(owner, name);
  value->role = ValueRole::kConstant;
  value->fact = Fact::OfConstant(std::move(tensor));
  owner->initializers.push_back(value);
  return value;
}

const OpType* Model::Op(const Graph& scope, std::string_view name, std::string_view domain,
                        std::string_view overload) {
  domain = CanonicalDomain(domain);
  return Intern({domain, name, overload}, scope.OpsetVersion(domain));
}

const OpType* Model::Intern(const FunctionKey& name, int64_t version) {
  auto entry = ops_by_name_.find(name);
  if (entry == ops_by_name_.end()) {
    const auto save = [&](auto... parts) { return FunctionKey{arena.Save(parts)...}; };
    entry = ops_by_name_.try_emplace(std::apply(save, name)).first;
  }
  auto& [key, versions] = *entry;
  if (const auto same = std::ranges::find(versions, version, &OpType::version); same != versions.end())
    return *same;
  auto* op = arena.New<OpType>();
  std::tie(op->domain, op->name, op->overload) = key;
  op->version = version;
  op->index = static_cast<int>(ops_.size());
  if (const auto local = functions_by_name_.find(key); local != functions_by_name_.end())
    op->function = local->second;
  if (traits_of_) all_traits_ |= op->traits = traits_of_(*op);
  versions.push_back(op);
  ops_.push_back(op);
  return op;
}

void Model::DescribeOps(std::function<uint32_t(const OpType&)> traits_of) {
  traits_of_ = std::move(traits_of);
  for (OpType* op : ops_) all_traits_ |= op->traits = traits_of_(*op);
}

void Model::AddFunction(Function* function) {
  const FunctionKey key = {CanonicalDomain(function->domain), function->name, function->overload};
  functions.push_back(function);
  functions_by_name_[key] = function;
  for (OpType* op : ops_by_name_[key]) op->function = function;
}

std::vector<Graph*> Model::RootGraphs() const {
  std::vector<Graph*> roots = {graph};
  for (const Function* function : functions) roots.push_back(function->body);
  return roots;
}

}  // namespace onnxfold
