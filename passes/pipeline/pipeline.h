// The pass manager: the named passes and rules of a run, and their order.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/model.h"
#include "ir/schemas.h"
#include "kernels/op/registry.h"
#include "passes/commit/checks.h"
#include "passes/pipeline/run_log.h"
#include "passes/pipeline/settings.h"

namespace onnxfold {

class Rewriter;

// The ops that a rule starts from: one by its name, or all that have a trait.
struct Root {
  Root(const char* op) : name(op) {}    // NOLINT(google-explicit-constructor)
  Root(Trait trait) : traits(trait) {}  // NOLINT(google-explicit-constructor)
  Root(std::string_view op_domain, std::string_view op) : domain(op_domain), name(op) {}

  std::string_view domain;
  std::string_view name;
  uint32_t traits = 0;
};

// It has no default, so a rule that does not say does not compile.
class DeclaredNumerics {
 public:
  DeclaredNumerics(Numerics numerics) : numerics_(numerics) {}  // NOLINT(google-explicit-constructor)
  operator Numerics() const { return numerics_; }               // NOLINT(google-explicit-constructor)

 private:
  Numerics numerics_;
};

// A local rewrite. The driver offers it each live, valid node of a root type that is not pinned and has
// up-to-date facts, and again when a neighbour changes. It returns whether it has an edit to commit.
// All text must outlive the pipeline.
struct Rule {
  std::string_view name;  // For --skip and the report, as in "fuse-conv-batchnorm". Rules may share one.
  std::string_view summary;
  std::vector<Root> roots;
  std::function<bool(Rewriter&, Node&)> apply;
  DeclaredNumerics numerics;
  // It waits until the other rules have nothing left to do: for one that would hide their patterns.
  bool late = false;
  // It also gets nodes that no kernel has checked, for lack of an operand's rank, and trusts none of their
  // axes.
  bool takes_unchecked = false;
  bool data_only = false;        // It leaves shape arithmetic, which is rebuilt as a whole.
  bool requested = false;        // The user asked for what it makes, so its edits have every waiver.
  std::string_view former_name;  // Of a rule that it has taken over, which --skip still takes.
};

// Knows the user's rules, which have no roots, by their patterns.
class RuleFinder {
 public:
  virtual ~RuleFinder() = default;

  // Sets `rules` to the places in Pipeline::rules, in order, of those that may fit the node.
  virtual void Find(const Node& node, bool by_root_alone, std::vector<size_t>& rules) const = 0;
  // Appends the other nodes of each pattern whose ops lead to `root`.
  virtual void FindInnerNodes(const Node& root, std::vector<const Node*>& inner) const = 0;
};

enum class Stage : uint8_t {
  kPrepare,   // Once, before any value but the constants and the inputs has a fact.
  kSimplify,  // Over and over, each with facts up to date, until none makes an edit.
  kFinish,    // Once, with facts up to date. Nothing folds afterwards.
  kConvert,   // Once, after kSimplify, which runs again if this makes an edit. Plugins have no such stage.
};

struct Pass {
  std::string_view name;
  std::string_view summary;
  Stage stage = Stage::kSimplify;
  std::function<absl::Status(Rewriter&)> run;
  bool required = false;  // The result is not valid without it, so it cannot be skipped.
};

struct Pipeline {
  // With all that is built in.
  static Pipeline Standard();

  // Simplifies `model` in place. A bad setting, such as an unknown name to skip, is an error.
  absl::StatusOr<RunLog> Run(Model& model, const Settings& settings, Schemas* schemas) const;

  Registry ops;
  std::vector<Rule> rules;   // Tried in this order. One without roots names a step of the driver itself.
  std::vector<Pass> passes;  // Run in this order within each stage.
  std::vector<EditCheck> checks = StandardChecks();
  std::shared_ptr<const RuleFinder> finder;  // Null unless the user has rules.
};

// Each folder of passes has one of these.
void AddInterfacePasses(
    Pipeline& pipeline);  // The user's shapes, dims and assumptions: gives inputs their facts.
void AddSurgeryPasses(Pipeline& pipeline);  // --outputs, --keep, --keep-op, --freeze-initializers.
void AddControlRules(Pipeline& pipeline);
void AddShapeRules(Pipeline& pipeline);
void AddCleanUpRules(Pipeline& pipeline);
void AddBatchPass(Pipeline& pipeline);
void AddOpsetPasses(Pipeline& pipeline);  // --opset, --avoid-op and --lower.
void AddExplainPass(Pipeline& pipeline);
void AddFinishingPasses(Pipeline& pipeline);
void AddDeclarationPasses(Pipeline& pipeline);  // Around all the others.

}  // namespace onnxfold
