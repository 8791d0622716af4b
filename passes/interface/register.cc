// Gives the model's inputs their facts, narrowed by what the user states about them.
#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "ir/text.h"
#include "passes/edit/rewriter.h"
#include "passes/interface/condition_parser.h"
#include "passes/interface/input_dims.h"
#include "passes/interface/input_ranges.h"
#include "passes/pipeline/assumptions.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {
namespace {

std::string Trimmed(std::string text) {
  absl::StripAsciiWhitespace(&text);
  return text;
}

absl::StatusOr<int64_t> ParseDimSize(const std::string& text) {
  int64_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error == std::errc() && end == text.data() + text.size() && size >= 0) return size;
  return absl::InvalidArgumentError(Cat("'", text, "' is not a size"));
}

absl::StatusOr<Value*> FindInput(const Graph& graph, const std::optional<std::string>& name) {
  std::vector<Value*> fed;
  std::vector<std::string> names;
  for (Value* input : graph.inputs) {
    if (input->is_constant()) continue;
    if (name == input->name) return input;
    if (input->role != ValueRole::kInput) continue;
    fed.push_back(input);
    names.emplace_back(input->name);
  }
  if (!name && fed.size() == 1) return fed[0];
  return absl::InvalidArgumentError(
      Cat(name ? Cat("there is no input named '", *name, "'") : "expected NAME:DIMS", "; ",
          names.empty() ? "the model has no inputs" : Cat("the inputs are ", ListOfNames(names))));
}

// "name:1,3,?,?". A model's only input needs no name, and ? or -1 leaves a dim as it is.
absl::Status PinInputShape(Model& model, const std::string& text) {
  const size_t colon = text.rfind(':');
  const bool named = colon != std::string::npos;
  ASSIGN_OR_RETURN(Value* const input,
                   FindInput(*model.graph, named ? std::optional(text.substr(0, colon)) : std::nullopt));
  Fact& fact = input->fact;
  if (!fact.is_tensor()) return absl::InvalidArgumentError(Cat("'", input->name, "' is not a tensor"));
  const std::string list = Trimmed(named ? text.substr(colon + 1) : text);
  std::vector<std::string> sizes;
  if (!list.empty()) sizes = absl::StrSplit(list, ',');
  if (std::ssize(sizes) > kMaxRank)
    return absl::InvalidArgumentError(Cat("a shape has at most ", kMaxRank, " dims"));
  if (!std::exchange(fact.ranked, true)) {
    while (fact.dims.size() < sizes.size()) fact.dims.push_back(model.exprs.NewDim());
  }
  fact.ResolveAll();
  absl::Status clash = absl::InvalidArgumentError(Cat("it contradicts '", input->name, "', which is ", fact));
  if (sizes.size() != fact.dims.size()) return clash;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const std::string entry = Trimmed(sizes[axis]);
    if (entry == "?" || entry == "-1" || entry == ToString(fact.dims[axis])) continue;
    ASSIGN_OR_RETURN(const int64_t size, ParseDimSize(entry));
    if (!model.exprs.AssumeEqual(fact.dims[axis], size)) return clash;
  }
  return absl::OkStatus();
}

absl::Status Contradiction() {
  return absl::InvalidArgumentError("no sizes meet it, together with the inputs' shapes and the other flags");
}

// "name=4", or "name=1..4096", where either end may be left out. The answer is the condition to record.
absl::StatusOr<std::string> BoundDim(ExprPool& pool, const InputDims& dims, const std::string& text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string::npos)
    return absl::InvalidArgumentError("expected NAME=SIZE or NAME=LEAST..MOST");
  const std::string name = Trimmed(text.substr(0, equals));
  ASSIGN_OR_RETURN(const Exprs symbols, dims.Find(name));
  const size_t dots = text.find("..", equals);
  const bool is_range = dots != std::string::npos;
  const std::string first = Trimmed(text.substr(equals + 1, is_range ? dots - equals - 1 : dots));
  const std::string last = is_range ? Trimmed(text.substr(dots + 2)) : first;
  ASSIGN_OR_RETURN(const int64_t least, is_range&& first.empty() ? 0 : ParseDimSize(first));
  ASSIGN_OR_RETURN(const int64_t most, is_range&& last.empty() ? kInt64Max : ParseDimSize(last));
  if (least > most) return absl::InvalidArgumentError("the range is empty");
  for (const Expr symbol : symbols) {
    const bool holds = least == most ? pool.AssumeEqual(symbol, least)
                                     : pool.AssumeLe(least, symbol) && pool.AssumeLe(symbol, most);
    if (!holds) return Contradiction();
  }
  if (least == most) return Cat(name, " == ", least);
  return most == kInt64Max ? Cat(name, " >= ", least) : Cat(least, " <= ", name, " <= ", most);
}

absl::StatusOr<std::string> BoundInput(const Graph& graph, const std::string& text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string::npos) return absl::InvalidArgumentError("expected NAME=LEAST..MOST");
  ASSIGN_OR_RETURN(Value* const input, FindInput(graph, Trimmed(text.substr(0, equals))));
  return BoundElements(*input, text.substr(equals + 1));
}

absl::Status AssumeCondition(ExprPool& pool, const InputDims& dims, const std::string& text) {
  ASSIGN_OR_RETURN(const Expr condition, ParseCondition(text, dims));
  return pool.Assume(condition) ? absl::OkStatus() : Contradiction();
}

absl::Status AboutFlag(std::string_view flag, const std::string& text, const absl::Status& status) {
  return status.ok() ? status : absl::InvalidArgumentError(Cat(flag, " '", text, "': ", status.message()));
}

absl::Status ApplyUserFacts(Model& model, const InputDims& dims, const Settings& settings, RunLog& log) {
  for (const std::string& text : settings.input_shapes) {
    RETURN_IF_ERROR(AboutFlag("--input-shape", text, PinInputShape(model, text)));
  }
  for (const std::string& text : settings.dims) {
    absl::StatusOr<std::string> condition = BoundDim(model.exprs, dims, text);
    RETURN_IF_ERROR(AboutFlag("--dim", text, condition.status()));
    RecordAssumption(model, log, *condition);
  }
  for (const std::string& text : settings.ranges) {
    absl::StatusOr<std::string> condition = BoundInput(*model.graph, text);
    RETURN_IF_ERROR(AboutFlag("--range", text, condition.status()));
    RecordAssumption(model, log, *condition);
  }
  if (settings.fuse_attention) {
    for (const char* text : {"no dim of an attention block but the cache's length is 0",
                             "every query keeps a key", "attention scores are finite"}) {
      RecordAssumption(model, log, text);
    }
  }
  for (const std::string& text : settings.assumptions) RecordAssumption(model, log, text);
  // A later equality changes the form of an earlier condition, which then has to be stated again.
  for (int round = 0; round < 2; ++round) {
    for (const std::string& text : settings.assumptions) {
      RETURN_IF_ERROR(AboutFlag("--assume", text, AssumeCondition(model.exprs, dims, text)));
    }
  }
  return absl::OkStatus();
}

absl::Status DescribeInputs(Rewriter& rewriter) {
  Model& model = rewriter.model();
  InputDims dims(model, rewriter.settings().distinct_dims);
  RETURN_IF_ERROR(ApplyUserFacts(model, dims, rewriter.settings(), rewriter.log()));
  dims.DeclarePinnedDims();
  model.graph->ForEachGraph([](const Graph& graph) {
    for (Value* value : graph.initializers) {
      if (value->role != ValueRole::kSparse || !value->sparse->values.tensor) continue;
      value->fact = Fact::OfShape(value->sparse->values.tensor.dtype(), ToExprs(value->sparse->dims));
    }
  });
  return absl::OkStatus();
}

}  // namespace

void AddInterfacePasses(Pipeline& pipeline) {
  pipeline.passes.push_back(
      {.name = "describe-inputs",
       .summary = "Gives the inputs their shapes, and applies what the user states of them",
       .stage = Stage::kPrepare,
       .run = DescribeInputs,
       .required = true});
}

}  // namespace onnxfold
