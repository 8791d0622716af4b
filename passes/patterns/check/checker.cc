#include "passes/patterns/check/checker.h"

#include <algorithm>

#include "ir/text.h"
#include "passes/patterns/check/comparison.h"
#include "passes/patterns/check/shrink.h"
#include "passes/patterns/terms.h"

namespace onnxfold::patterns {
namespace {

constexpr int64_t kDrawsForEachInstance = 10;
// However many alternatives there are, each combination gets this share of the instances.
constexpr int64_t kSmallestShare = 100;
// For a rule whose declared dims are large.
constexpr int64_t kElementsForEachInstance = 4096;
// An op that no kernel has computed after this many tries has none.
constexpr int64_t kMostVainTries = 300;
constexpr size_t kMostSeeds = 64;

std::string ShortText(const Tensor& tensor) {
  return tensor.count() <= kMaxElements ? TextOf(tensor) : Cat(tensor.dtype(), tensor.dims(), " {...}");
}

class Search {
 public:
  Search(const Form& form, const CheckerSetup& setup)
      : form_(form),
        setup_(setup),
        schemas_(setup.make_schemas ? setup.make_schemas(model_) : nullptr),
        evaluator_(model_, setup.ops, schemas_.get(), {.max_growth = 0, .fold_dequantize = true}),
        nodes_(model_, form),
        sampler_(form, model_.arena),
        covered_(form.terms.size()) {}

  Finding Find() {
    const std::vector<Variant> variants = VariantsOf(form_);
    const int64_t share = setup_.instances / std::clamp<int64_t>(std::ssize(variants), 1, kSmallestShare);
    // A glance at each first, since most mistakes show at once.
    for (const int64_t wanted : {share / 8, share - share / 8}) {
      for (const Variant& variant : variants) {
        const std::optional<Instance> found = Explore(variant, wanted);
        if (!found) continue;
        const auto refutes = [&](const Instance& instance) { return Try(instance) == kDiffers; };
        return {Finding::kRefuted, compared_, Describe(Shrink(*found, sampler_, refutes))};
      }
    }
    for (int i = 0; i <= form_.root; ++i) {
      const Term& term = form_.terms[i];
      const bool is_missed =
          i == form_.root ? !covered_[i] : term.kind == TermKind::kEither && !IsCovered(term);
      if (is_missed) return {Finding::kNotChecked, compared_, obstacle_};
    }
    return {Finding::kHolds, compared_, ""};
  }

 private:
  enum Outcome : uint8_t { kNoInstance, kNotCompared, kAgrees, kDiffers };

  bool IsCovered(const Term& either) const {
    return std::ranges::all_of(either.operands, [&](int operand) { return covered_[operand]; });
  }

  std::optional<Instance> Explore(const Variant& variant, int64_t wanted) {
    Random& random = sampler_.random();
    std::vector<Instance> seeds;
    const int64_t target = compared_ + wanted;
    elements_ = 0;
    for (int64_t draw = 0; draw < wanted * kDrawsForEachInstance; ++draw) {
      if (compared_ == target || elements_ > wanted * kElementsForEachInstance) break;
      if (compared_ == 0 && unknown_ > kMostVainTries) break;
      // Where fresh draws are seldom valid, most instances are varied ones.
      const bool is_fresh = seeds.empty() || random.OneIn(draw > 3 * (compared_ + wanted - target) ? 4 : 2);
      Instance instance = is_fresh ? sampler_.Fresh(variant) : sampler_.Varied(random.Among(seeds));
      const Outcome outcome = Try(instance);
      compared_ += outcome >= kAgrees ? 1 : 0;
      if (outcome == kDiffers) return instance;
      if (outcome != kAgrees) continue;
      for (size_t i = 0; i < covered_.size(); ++i) covered_[i] = covered_[i] || variant.matched[i];
      // Nearly anything is valid of an empty tensor, so such seeds would crowd out the others.
      const auto is_empty = [](const Tensor& input) { return input && input.count() == 0; };
      if (std::ranges::any_of(instance.inputs, is_empty) && !random.OneIn(16)) continue;
      (seeds.size() < kMostSeeds ? seeds.emplace_back() : seeds[random.Below(kMostSeeds)]) =
          std::move(instance);
    }
    return std::nullopt;
  }

  // The obstacle that is shown is the one that was met furthest on.
  void NoteObstacle(int stage, const std::string& reason) {
    if (stage <= obstacle_stage_) return;
    obstacle_stage_ = stage;
    obstacle_ = reason;
  }

  Outcome Try(const Instance& instance) {
    Run run(evaluator_, form_, nodes_, instance);
    const Outcome outcome = Judge(instance, run);
    unknown_ += run.halt() == Run::Halt::kUnknown ? 1 : 0;
    elements_ += run.elements();
    for (const Tensor& input : instance.inputs) elements_ += input ? input.count() : 0;
    return outcome;
  }

  Outcome Judge(const Instance& instance, Run& run) {
    if (!run.ComputeAll(form_.results)) {
      if (run.halt() == Run::Halt::kUnknown) NoteObstacle(1, run.reason());
      return kNoInstance;
    }
    if (const Term* failed = run.FailedCondition()) {
      if (obstacle_stage_ < 2) NoteObstacle(2, Cat("on every instance, ", DescribeFailure(form_, *failed)));
      return kNoInstance;
    }
    if (!run.ComputeAll(form_.replacements)) {
      if (run.halt() == Run::Halt::kInvalid) return kDiffers;
      NoteObstacle(run.halt() == Run::Halt::kUnknown ? 4 : 3, run.reason());
      return kNotCompared;
    }
    if (!Difference(evaluator_, form_, nodes_, instance, run).empty()) return kDiffers;
    // An op without a kernel still has a result where that is empty, which shows nothing.
    const Tensor& result = run.ValueOf(form_.results[0]);
    has_elements_ |= result && result.count() > 0;
    return has_elements_ ? kAgrees : kNotCompared;
  }

  std::string Describe(const Instance& instance) {
    Run run(evaluator_, form_, nodes_, instance);
    run.ComputeAll(form_.results);
    const bool has_replacement = run.ComputeAll(form_.replacements);
    std::string text(has_replacement ? Difference(evaluator_, form_, nodes_, instance, run)
                                     : "the replacement fails");
    for (size_t i = 0; i < instance.inputs.size(); ++i) {
      if (instance.inputs[i]) text += Cat("\n", form_.terms[i].name, " = ", ShortText(instance.inputs[i]));
    }
    for (const Attribute& attribute : instance.attributes)
      text += Cat("\n@", attribute.name, " = ", TextOf(attribute));
    for (size_t i = 0; i < form_.terms.size(); ++i) {
      const int choice = instance.variant->choices[i];
      if (choice != kOmitted) text += Cat("\n", form_.terms[i].name, " is ", form_.terms[choice].name);
    }
    for (size_t i = 0; i < form_.results.size(); ++i) {
      const std::string_view name = form_.terms[form_.results[i]].name;
      text += Cat("\npattern:     ", name, " = ", ShortText(run.ValueOf(form_.results[i])));
      if (has_replacement)
        text += Cat("\nreplacement: ", name, " = ", ShortText(run.ValueOf(form_.replacements[i])));
    }
    return has_replacement ? text : Cat(text, "\nreplacement: ", run.reason());
  }

  const Form& form_;
  const CheckerSetup& setup_;
  Model model_;
  std::unique_ptr<Schemas> schemas_;
  Evaluator evaluator_;
  FormNodes nodes_;
  Sampler sampler_;

  std::vector<bool> covered_;  // By term: it was part of an instance on which the sides agreed.
  int64_t compared_ = 0;
  int64_t unknown_ = 0;  // Instances that the kernels did not compute.
  int64_t elements_ = 0;
  bool has_elements_ = false;
  int obstacle_stage_ = 0;
  std::string obstacle_ = "no instance of its pattern, or of one of its alternatives, was found";
};

}  // namespace

Finding CheckForm(const Form& form, const CheckerSetup& setup) { return Search(form, setup).Find(); }

}  // namespace onnxfold::patterns
