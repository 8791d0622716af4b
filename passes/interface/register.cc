// Gives the model's inputs their facts, narrowed by what the user states about them.
#include <algorithm>
#include <optional>
#include <utility>

#include "ir/text.h"
#include "passes/edit/rewriter.h"
#include "passes/interface/condition_parser.h"
#include "passes/interface/input_dims.h"
#include "passes/interface/input_ranges.h"
#include "passes/interface/input_shapes.h"
#include "passes/interface/input_values.h"
#include "passes/interface/made_with.h"
#include "passes/interface/unused_inputs.h"
#include "passes/pipeline/assumptions.h"
#include "passes/pipeline/pipeline.h"

namespace onnxfold {
namespace {

constexpr size_t kLongestQuoted = 200;

absl::Status Contradiction() {
  return absl::InvalidArgumentError("no sizes meet it, together with the inputs' shapes and the other flags");
}

// "4", or "1..4096", where either end may be left out.
absl::StatusOr<Interval> ParseDimSizes(std::string_view text) {
  const size_t dots = text.find("..");
  const bool is_range = dots != std::string_view::npos;
  const std::string_view first = Trimmed(text.substr(0, dots));
  const std::string_view last = is_range ? Trimmed(text.substr(dots + 2)) : first;
  ASSIGN_OR_RETURN(const int64_t least, is_range&& first.empty() ? 0 : ParseDimSize(first));
  ASSIGN_OR_RETURN(const int64_t most, is_range&& last.empty() ? kInt64Max : ParseDimSize(last));
  if (least > most) return absl::InvalidArgumentError("the range is empty");
  return Interval{least, most};
}

// A dim's name may hold a comma too.
std::vector<std::string_view> BoundsIn(std::string_view text, const InputDims& dims) {
  return dims.Find(Trimmed(text.substr(0, text.rfind('=')))).ok() ? std::vector{text} : SplitAt(text, ',');
}

absl::Status AssumeCondition(ExprPool& pool, const InputDims& dims, const std::string& text) {
  ASSIGN_OR_RETURN(const Expr condition, ParseCondition(text, dims));
  return pool.Assume(condition) ? absl::OkStatus() : Contradiction();
}

class UserFacts {
 public:
  explicit UserFacts(Rewriter& rewriter)
      : rewriter_(rewriter),
        model_(rewriter.model()),
        settings_(rewriter.settings()),
        inputs_(*model_.graph),
        was_batched_(WasBatched(model_, settings_)) {}

  absl::Status Apply() {
    RETURN_IF_ERROR(PinShapes());
    for (const std::string& text : settings_.dims) {
      for (const std::string_view bound : BoundsIn(text, *dims_))
        RETURN_IF_ERROR(Judged("--dim", bound, BoundDim(bound)));
    }
    for (const std::string& text : settings_.ranges)
      RETURN_IF_ERROR(Judged("--range", text, BoundInput(text)));
    if (settings_.fuse_attention) {
      for (const char* text : {"no dim of an attention block but the cache's length is 0",
                               "every query keeps a key", "attention scores are finite"}) {
        RecordAssumption(model_, rewriter_.log(), text);
      }
    }
    RETURN_IF_ERROR(Assume());
    FixedInputs fixed;
    for (const std::string& text : settings_.input_values) {
      RETURN_IF_ERROR(Judged("--input-value", text.substr(0, kLongestQuoted),
                             fixed.Read(rewriter_.evaluator(), inputs_, text)));
    }
    // A later equality changes the form of an earlier condition, which then has to be stated again.
    RETURN_IF_ERROR(Assume());
    for (const std::string& text : settings_.assumptions) RecordAssumption(model_, rewriter_.log(), text);
    dims_->DeclarePinnedDims();
    fixed.MakeConstants(*model_.graph);
    return absl::OkStatus();
  }

 private:
  absl::Status Judged(std::string_view flag, std::string_view text, const absl::Status& status) const {
    return absl::IsNotFound(status) && InputsMayBeGone(settings_) ? absl::OkStatus()
                                                                  : AboutFlag(flag, text, status);
  }

  absl::Status PinShapes() {
    std::vector<StatedShape> shapes;
    for (const std::string& text : settings_.input_shapes) {
      const absl::StatusOr<std::vector<StatedShape>> stated = ParseInputShapes(inputs_, text);
      RETURN_IF_ERROR(Judged("--input-shape", text, stated.status()));
      if (stated.ok()) shapes.insert(shapes.end(), stated->begin(), stated->end());
    }
    if (was_batched_) LeaveFirstAxesOpen(shapes);
    ASSIGN_OR_RETURN(FormerNames former, NameInputDims(model_, shapes, settings_.inputs));
    dims_.emplace(model_, settings_.distinct_dims, std::move(former));
    for (const StatedShape& shape : shapes) {
      absl::Status status = PinInputShape(model_.exprs, shape);
      if (absl::IsFailedPrecondition(status) && !settings_.check)
        status = absl::InvalidArgumentError(status.message());
      RETURN_IF_ERROR(AboutFlag("--input-shape", shape.flag, status));
    }
    return absl::OkStatus();
  }

  // "NAME=SIZES"
  absl::Status BoundDim(std::string_view text) {
    const size_t equals = text.rfind('=');
    if (equals == std::string_view::npos)
      return absl::InvalidArgumentError("expected NAME=SIZE or NAME=LEAST..MOST");
    const std::string_view typed = Trimmed(text.substr(0, equals));
    ASSIGN_OR_RETURN(const Interval sizes, ParseDimSizes(text.substr(equals + 1)));
    if (was_batched_ && sizes.hi == 1 && (typed == settings_.dynamic_batch || typed.ends_with(".0")))
      return absl::OkStatus();
    const absl::StatusOr<std::vector<std::string_view>> names = dims_->Match(typed);
    if (!names.ok())
      return settings_.check ? CheckPinnedEarlier(model_, typed, sizes, names.status()) : names.status();
    ExprPool& pool = model_.exprs;
    for (const std::string_view name : *names) {
      ASSIGN_OR_RETURN(const Exprs symbols, dims_->Find(name));
      for (const Expr symbol : symbols) {
        const bool holds = sizes.lo == sizes.hi
                               ? pool.AssumeEqual(symbol, sizes.lo)
                               : pool.AssumeLe(sizes.lo, symbol) && pool.AssumeLe(symbol, sizes.hi);
        if (!holds) return Contradiction();
      }
      RecordAssumption(model_, rewriter_.log(), BoundAsCondition(name, sizes));
    }
    return absl::OkStatus();
  }

  absl::Status BoundInput(std::string_view text) {
    const size_t equals = text.rfind('=');
    if (equals == std::string_view::npos) return absl::InvalidArgumentError("expected NAME=LEAST..MOST");
    ASSIGN_OR_RETURN(const std::vector<Value*> found, inputs_.Find(Trimmed(text.substr(0, equals))));
    for (Value* input : found) {
      ASSIGN_OR_RETURN(const std::string condition, BoundElements(*input, text.substr(equals + 1)));
      RecordAssumption(model_, rewriter_.log(), condition);
    }
    return absl::OkStatus();
  }

  absl::Status Assume() {
    for (const std::string& text : settings_.assumptions) {
      const absl::Status status = AssumeCondition(model_.exprs, *dims_, text);
      if (absl::IsNotFound(status) && settings_.check && WasAssumed(model_, text)) continue;
      RETURN_IF_ERROR(Judged("--assume", text, status));
    }
    return absl::OkStatus();
  }

  Rewriter& rewriter_;
  Model& model_;
  const Settings& settings_;
  const InputFinder inputs_;
  const bool was_batched_;
  std::optional<InputDims> dims_;
};

absl::Status DescribeInputs(Rewriter& rewriter) {
  RETURN_IF_ERROR(UserFacts(rewriter).Apply());
  rewriter.model().graph->ForEachGraph([](const Graph& graph) {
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
  pipeline.passes.push_back(
      {.name = "drop-unused-inputs",
       .summary = "With --inputs or --drop-unused-inputs, removes the inputs that are not needed",
       .run = DropUnusedInputs,
       .required = true});
}

}  // namespace onnxfold
