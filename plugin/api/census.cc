#include "plugin/api/census.h"

#include <string_view>
#include <vector>

#include "absl/hash/hash.h"
#include "passes/interface/open_dims.h"

namespace onnxfold {
namespace {

size_t HashOfText(std::string_view text) { return TextHash()(text); }

size_t HashOfOperand(const Value* value) {
  constexpr int64_t kSmall = 16;
  if (value == nullptr) return 0;
  if (value->producer != nullptr) return HashOfText(value->producer->op->name);
  if (!value->is_constant()) return HashOfText(value->name);
  const Tensor& tensor = value->fact.constant;
  return tensor.count() <= kSmall ? tensor.SampleHash() : absl::HashOf(tensor.dtype(), tensor.count());
}

size_t HashOfWiring(const Node& node) {
  size_t hash = HashOfText(node.op->name);
  for (const Attribute& attribute : node.attributes) hash += HashValue(attribute);
  for (const Value* input : node.inputs()) hash = absl::HashOf(hash, HashOfOperand(input));
  return hash;
}

size_t HashOfInterface(const Graph& graph) {
  size_t hash = absl::HashOf(graph.outputs.size(), graph.OpsetVersion());
  for (const GraphOutput& output : graph.outputs) hash = absl::HashOf(hash, HashOfText(output.name));
  for (const Value* input : graph.inputs) {
    hash = absl::HashOf(hash, HashOfText(input->name));
    if (input->declared == nullptr) continue;
    for (const DeclaredDim& dim : input->declared->dims) {
      hash = absl::HashOf(hash, dim.form == DeclaredDim::kNumber && dim.number >= 0 ? dim.number : -1);
    }
  }
  return hash;
}

}  // namespace

void ForEachStoredTensor(const Value& initializer, absl::FunctionRef<void(const Tensor&)> visit) {
  if (initializer.role == ValueRole::kSparse) {
    visit(initializer.sparse->values.tensor);
    visit(initializer.sparse->indices.tensor);
  } else {
    visit(initializer.is_constant() ? initializer.fact.constant : initializer.stored->tensor);
  }
}

Census::Census(const Model& model) : fingerprint(HashOfInterface(*model.graph)) {
  std::vector<std::pair<const OpType*, int64_t>> counts(model.op_count());
  for (Graph* root : model.RootGraphs()) {
    root->ForEachGraph([&](Graph& graph) {
      size.constants += std::ssize(graph.initializers);
      for (const Value* initializer : graph.initializers) {
        ForEachStoredTensor(*initializer, [&](const Tensor& tensor) {
          if (tensor) size.constant_bytes = SaturatingAdd(size.constant_bytes, tensor.file_bytes());
        });
      }
    });
    root->ForEachNode([&](Node& node) {
      if (node.Is("Constant")) {
        ++size.constants;
        return;
      }
      ++size.nodes;
      counts[node.op->index].first = node.op;
      ++counts[node.op->index].second;
      fingerprint += HashOfWiring(node);
    });
  }
  for (const auto& [op, count] : counts) {
    if (count > 0) ops[QualifiedName(*op)] += count;
  }
}

void CompareCensuses(const Census& before, const Census& after, Report& report) {
  report.before = before.size;
  report.after = after.size;
  report.changed = before.fingerprint != after.fingerprint || before.size.constants != after.size.constants ||
                   before.size.constant_bytes != after.size.constant_bytes;
  std::map<std::string, Report::Op> ops;
  for (const auto& [name, count] : before.ops) ops[name].before = count;
  for (const auto& [name, count] : after.ops) ops[name].after = count;
  for (const auto& [name, op] : ops) report.ops.push_back({name, op.before, op.after});
}

}  // namespace onnxfold
