// --dynamic-batch: rewrites a model for one row into one for a batch of rows, node by node, as one edit.
#include <algorithm>
#include <utility>

#include "ir/text.h"
#include "passes/batch/rules.h"
#include "passes/edit/match.h"
#include "passes/interface/input_dims.h"
#include "passes/interface/made_with.h"
#include "passes/interface/open_dims.h"
#include "passes/pipeline/assumptions.h"
#include "passes/pipeline/pipeline.h"
#include "passes/pipeline/settings.h"

namespace onnxfold::batch {
namespace {

// A scalar and an input with a default are shared by all rows.
bool HasRows(const Value* input) {
  return input->role == ValueRole::kInput && !(input->fact.has_shape() && input->fact.dims.empty());
}

Expr FirstDim(const Value* value) {
  return value != nullptr && value->fact.has_shape() && value->fact.rank() > 0 ? Resolve(DimsOf(value)[0])
                                                                               : Expr::Unknown();
}

absl::Status NoRow(std::string_view kind, std::string_view name, const Value* value) {
  return absl::InvalidArgumentError(Cat("the ", kind, " '", name, "' is ",
                                        value != nullptr ? value->fact : Fact(),
                                        ", but must have a first axis of 1"));
}

bool ReadsReplaced(const Rows& rows, const Node& node) {
  bool reads = std::ranges::any_of(node.inputs(), [&](const Value* input) { return rows.IsReplaced(input); });
  node.ForEachSubgraph([&](const Graph& subgraph) {
    for (const Node* inner = subgraph.first(); inner != nullptr && !reads; inner = inner->next())
      reads = ReadsReplaced(rows, *inner);
  });
  return reads;
}

class Batcher {
 public:
  Batcher(Rewriter& r, std::string_view name)
      : r_(r),
        model_(r.model()),
        graph_(*model_.graph),
        name_(model_.arena.Save(name)),
        rows_(r, model_.exprs.NewDim(name)) {
    model_.exprs.AssumeLe(1, rows_.batch());
  }

  absl::Status Run() {
    std::vector<Node*> nodes;
    for (Node* node = graph_.first(); !node->is_sink(); node = node->next()) nodes.push_back(node);
    std::vector<Value*> inputs;
    for (Value* input : graph_.inputs) inputs.push_back(BatchInput(*input));
    for (Node* node : nodes) {
      if (const Objection objection = Visit(*node)) {
        return absl::InvalidArgumentError(Cat("the ", QualifiedName(*node->op), " node '", NameOf(*node),
                                              "' cannot be batched: ", *objection));
      }
    }
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      Value* output = graph_.output_values()[i];
      if (FirstDim(output) != 1) return NoRow("output", graph_.outputs[i].name, output);
      r_.SetInput(*graph_.sink(), i, rows_.In(Form::kJoined, output));
    }
    if (!rows_.fault().empty()) return absl::InvalidArgumentError(rows_.fault());
    r_.Waive(kWaiveAll);
    if (const std::optional<Refusal> refusal = r_.Commit(Numerics::kExact)) {
      return absl::InvalidArgumentError(Cat("the model cannot be batched: ", refusal->detail));
    }
    for (Node* node : nodes) HandOver(*node);
    graph_.inputs = std::move(inputs);
    return absl::OkStatus();
  }

 private:
  Value* BatchInput(Value& input) {
    if (!HasRows(&input)) {
      rows_.SetShared(&input, &input);
      return &input;
    }
    input.fact.ResolveAll();
    Value* batched = model_.NewValue(&graph_, input.name);
    batched->role = ValueRole::kInput;
    batched->pinned = input.pinned;
    batched->fact = Fact::OfShape(input.fact.dtype, input.fact.dims);
    batched->fact.dims[0] = rows_.batch();
    std::vector<DeclaredDim> dims(input.declared->dims.begin(), input.declared->dims.end());
    dims[0] = {.form = DeclaredDim::kName, .name = name_, .extra = dims[0].extra};
    for (size_t axis = 1; axis < dims.size(); ++axis) {
      const Expr dim = input.fact.dims[axis];
      if (dim.is_constant())
        dims[axis] = {.form = DeclaredDim::kNumber, .number = dim.value(), .extra = dims[axis].extra};
    }
    batched->declared = WithDeclaredDims(model_, *input.declared, dims);
    rows_.SetVarying(&input, batched);
    return batched;
  }

  Objection Visit(const Node& node) {
    const bool draws = node.Has(kRandom) || (node.Is("Dropout") && !node.repeatable);
    const bool varies =
        draws || std::ranges::any_of(node.inputs(), [&](const Value* input) { return rows_.Varies(input); });
    const bool is_replaced = ReadsReplaced(rows_, node);
    if (node.has_subgraphs() && is_replaced) return "control flow has no batching rule";
    if (varies) return BatchNode(rows_, node);
    const Node& counterpart = is_replaced ? rows_.Like(node, rows_.Operands(node)) : node;
    for (size_t i = 0; i < node.outputs().size(); ++i) {
      if (node.output(i) != nullptr) rows_.SetShared(node.output(i), counterpart.output(i));
    }
    return std::nullopt;
  }

  // A value's name goes to a counterpart that is the same for one row, and so does its protection.
  void HandOver(Node& node) {
    bool is_replaced = false;
    for (Value* old : node.outputs()) {
      if (old == nullptr || !rows_.IsReplaced(old)) continue;
      is_replaced = true;
      Value* value = rows_.Counterpart(old);
      if (value->producer != nullptr && !value->producer->draft) {
        value->producer->pinned |= node.pinned;
        const bool is_joined =
            FirstDim(old) == 1 && DimsOf(old).size() == DimsOf(value).size() &&
            ProvenEqual(std::span(DimsOf(old)).subspan(1), std::span(DimsOf(value)).subspan(1));
        if (value->is_new && (is_joined || old->pinned)) {
          value->name = old->name;
          value->is_new = old->is_new;
          value->pinned = old->pinned;
        }
      }
      old->pinned = false;
    }
    if (is_replaced && std::exchange(node.pinned, false)) r_.Changed(node);
  }

  Rewriter& r_;
  Model& model_;
  Graph& graph_;
  std::string_view name_;
  Rows rows_;
};

bool IsBatchedAlready(const Graph& graph, std::span<Value* const> inputs, std::string_view name) {
  const auto has_batch = [&](const Value* value) {
    const ExprNode* symbol = NodeOfKind(FirstDim(value), ExprKind::kSymbol);
    return symbol != nullptr && symbol->name == name;
  };
  return std::ranges::all_of(inputs, has_batch) && std::ranges::all_of(graph.output_values(), has_batch);
}

absl::Status CheckBatchName(const Graph& graph, std::string_view name) {
  if (!HasOwnName({.form = DeclaredDim::kName, .name = name}) ||
      name.find_first_not_of("0123456789") == std::string_view::npos) {
    return absl::InvalidArgumentError(Cat("'", name, "' cannot name a dim; try batch"));
  }
  for (const Value* input : graph.inputs) {
    for (size_t axis = HasRows(input) ? 1 : 0;
         input->declared != nullptr && axis < input->declared->dims.size(); ++axis) {
      if (input->declared->dims[axis].name != name) continue;
      return absl::InvalidArgumentError(
          Cat("'", name, "' names axis ", axis, " of '", input->name, "' already"));
    }
  }
  return absl::OkStatus();
}

absl::Status MakeBatchDynamic(Rewriter& r, std::string_view name) {
  constexpr int64_t kOldestOpset = 7;
  const Graph& graph = *r.model().graph;
  std::vector<Value*> inputs;
  std::ranges::copy_if(graph.inputs, std::back_inserter(inputs), HasRows);
  if (inputs.empty()) return absl::InvalidArgumentError("no input has a first axis");
  const std::string not_empty = BoundAsCondition(name, {1, kInt64Max});
  if (WasAssumed(r.model(), not_empty) && IsBatchedAlready(graph, inputs, name)) return absl::OkStatus();
  RETURN_IF_ERROR(CheckBatchName(graph, name));
  if (r.opset() < kOldestOpset) return absl::InvalidArgumentError("it needs opset 7 or later");
  // A first axis that was only declared dynamic is 1 for one row. The facts have to follow before the next
  // turn.
  const uint32_t epoch = r.model().exprs.epoch();
  for (const Value* input : inputs) {
    const Expr first = FirstDim(input);
    if (!first.known() || !r.model().exprs.AssumeEqual(first, 1)) return NoRow("input", input->name, input);
  }
  if (epoch != r.model().exprs.epoch()) {
    r.NoteEdit();
    return absl::OkStatus();
  }
  r.log().is_batched = true;
  RecordAssumption(r.model(), r.log(), not_empty);
  return Batcher(r, name).Run();
}

absl::Status DynamicBatch(Rewriter& r) {
  const std::string& name = r.settings().dynamic_batch;
  if (name.empty() || r.log().is_batched) return absl::OkStatus();
  const absl::Status status = MakeBatchDynamic(r, name);
  return status.ok() ? status : absl::InvalidArgumentError(Cat("--dynamic-batch: ", status.message()));
}

}  // namespace
}  // namespace onnxfold::batch

void onnxfold::AddBatchPass(Pipeline& pipeline) {
  pipeline.passes.push_back(
      {.name = "dynamic-batch",
       .summary = "With --dynamic-batch, makes a model for one row take a batch of rows",
       .run = batch::DynamicBatch,
       .required = true});
}
