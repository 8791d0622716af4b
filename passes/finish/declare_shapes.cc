#include <algorithm>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "passes/driver/driver.h"
#include "passes/finish/finish.h"

namespace onnxfold {
namespace {

// A longer formula helps no reader, and would be repeated for each value.
constexpr size_t kLongestDimName = 48;

// Runtimes share buffers between values whose dims have the same names, so each name means one size.
class DimNames {
 public:
  explicit DimNames(Model& model) : model_(model) {
    for (const Value* input : model.graph->inputs) {
      if (input->declared == nullptr) continue;
      const std::span<const DeclaredDim> dims = input->declared->dims;
      for (size_t i = 0; i < dims.size(); ++i) {
        if (dims[i].form != DeclaredDim::kName || input->fact.dims.size() != dims.size()) continue;
        const Expr dim = Resolve(input->fact.dims[i]);
        const auto [meaning, is_first] = meanings_.try_emplace(dims[i].name, dim);
        if (meaning->second != dim) meaning->second = Expr::Unknown();
        if (is_first) order_.push_back(dims[i].name);
      }
    }
    for (const std::string_view name : order_) {
      const bool is_anonymous = name.empty() || name == "?" || name == "*" || name == "None";
      if (meanings_[name].known() && !is_anonymous) input_names_.try_emplace(meanings_[name], name);
    }
  }

  // For a name that stays in the file, and whose meaning is not ours to know.
  void Reserve(const DeclaredType* type) {
    if (type == nullptr) return;
    for (const DeclaredDim& dim : type->dims) meanings_.try_emplace(dim.name, Expr::Unknown());
  }

  // Empty unless it is a dim of an input.
  std::string_view InputName(Expr dim) const {
    const auto found = input_names_.find(dim);
    return found != input_names_.end() ? found->second : std::string_view();
  }

  // Empty if it has none that is short and its own.
  std::string_view Name(Expr dim) {
    const auto [entry, is_new] = names_.try_emplace(dim, InputName(dim));
    if (!is_new || !entry->second.empty()) return entry->second;
    const std::string text = ToString(dim);
    if (text.size() <= kLongestDimName && !meanings_.contains(text)) {
      entry->second = model_.arena.Save(text);
      meanings_[entry->second] = dim;
    }
    return entry->second;
  }

 private:
  Model& model_;
  absl::flat_hash_map<std::string_view, Expr> meanings_;
  std::vector<std::string_view> order_;
  absl::flat_hash_map<Expr, std::string_view> input_names_;
  absl::flat_hash_map<Expr, std::string_view> names_;
};

class Declarer {
 public:
  Declarer(Model& model, bool symbolic) : model_(model), names_(model), symbolic_(symbolic) {}

  void Run(bool inner_values) {
    const absl::flat_hash_set<const Value*> disputed = DisputedValues(*model_.graph);
    model_.graph->ForEachGraph([&](const Graph& graph) {
      for (const GraphOutput& output : graph.outputs) names_.Reserve(output.declared);
      if (graph.owner == nullptr) return;
      if (graph.owner->Is("Loop")) CorrectCarriedValues(graph);
      for (const Value* input : graph.inputs) names_.Reserve(input->declared);
    });
    model_.graph->ForEachNode([&](const Node& node) {
      for (const Value* output : node.outputs()) {
        if (output != nullptr && !IsInferred(*output)) names_.Reserve(output->declared);
      }
    });
    model_.graph->ForEachNode([&](const Node& node) {
      for (Value* output : node.outputs()) {
        if (output == nullptr || !IsInferred(*output)) continue;
        const bool is_shown = inner_values && !FeedsInvalidNode(*output) && !disputed.contains(output);
        output->declared = is_shown ? DeclareInner(*output) : nullptr;
      }
    });
    model_.graph->ForEachGraph([&](Graph& graph) {
      for (size_t i = 0; i < graph.outputs.size(); ++i) {
        const Value* value = graph.output_values()[i];
        GraphOutput& output = graph.outputs[i];
        if (value == nullptr || !value->fact.has_shape() || value->fact.dtype == DType::kUndefined) continue;
        if (disputed.contains(value) && output.declared != nullptr) continue;
        if (output.declared != nullptr && output.declared->kind != ValueKind::kTensor &&
            output.declared->kind != ValueKind::kUnknown) {
          continue;
        }
        output.declared = Declare(value->fact, output.declared, Place::kOutput);
      }
    });
  }

 private:
  enum class Place : uint8_t { kInner, kMisnamed, kOutput };

  static bool IsInferred(const Value& value) {
    const bool was_taken_from_file = !value.producer->valid && value.declared != nullptr;
    return value.fact.is_tensor() && value.fact.dtype != DType::kUndefined && !was_taken_from_file;
  }

  // A runtime may let a fault by that ONNX's inference would refuse, once it could see it.
  static bool FeedsInvalidNode(const Value& value) {
    return std::ranges::any_of(value.uses, [](const Use& use) { return use.node->invalid; });
  }

  static bool Contradicts(const DeclaredType* type, const Fact& fact) {
    if (type == nullptr || type->kind != ValueKind::kTensor || !type->ranked || !fact.has_shape())
      return false;
    return !std::ranges::equal(type->dims, fact.dims, [](const DeclaredDim& declared, Expr dim) {
      return declared.form != DeclaredDim::kNumber || !ProvenUnequal(dim, declared.number);
    });
  }

  // Nothing holds a carried value to the shape that the body declares, and ONNX's inference starts from that.
  void CorrectCarriedValues(const Graph& body) {
    for (size_t i = 2; i < body.inputs.size(); ++i) {
      Value& input = *body.inputs[i];
      if (Contradicts(input.declared, input.fact))
        input.declared = Declare(input.fact, input.declared, Place::kInner);
    }
  }

  // By default inner dims get no name. Some tools refuse one that they cannot match with their own formula,
  // and ONNX Runtime takes equal names as leave for fusions that are slower.
  std::string_view NameFor(Expr dim, Place place) {
    if (place == Place::kOutput) return names_.InputName(dim);
    return symbolic_ || place == Place::kMisnamed ? names_.Name(dim) : std::string_view();
  }

  // Values that the file declared alike, and that have one type and shape, share a declaration.
  const DeclaredType* DeclareInner(const Value& value) {
    const Fact& fact = value.fact;
    // ONNX's inference gives a sliced dim of this version its operand's name, unless it has another. A
    // runtime would then share buffers of different sizes.
    if (value.producer->Is("Slice") && value.producer->op->version == 10)
      return Declare(fact, value.declared, Place::kMisnamed);
    const DeclaredType*& type = shared_[{value.declared, fact.dtype, fact.ranked, fact.dims}];
    if (type == nullptr) type = Declare(fact, value.declared, Place::kInner);
    return type;
  }

  const DeclaredType* Declare(const Fact& fact, const DeclaredType* old, Place place) {
    const bool is_output = place == Place::kOutput;
    auto* type = model_.arena.New<DeclaredType>();
    if (old != nullptr) *type = *old;
    const bool same_rank = old != nullptr && old->ranked && std::ssize(old->dims) == fact.rank();
    absl::InlinedVector<DeclaredDim, 6> dims;
    for (int i = 0; i < fact.rank(); ++i) {
      const Expr dim = Resolve(fact.dims[i]);
      DeclaredDim& declared = dims.emplace_back(same_rank ? old->dims[i] : DeclaredDim());
      const std::string_view name = dim.is_constant() ? "" : NameFor(dim, place);
      if (dim.is_constant()) {
        declared = {.form = DeclaredDim::kNumber, .number = dim.value(), .extra = declared.extra};
      } else if (!name.empty()) {
        declared = {.form = DeclaredDim::kName, .name = name, .extra = declared.extra};
      } else if (!is_output) {
        declared = {.extra = declared.extra};
      }
    }
    type->kind = ValueKind::kTensor;
    if (!is_output || type->dtype == DType::kUndefined) type->dtype = fact.dtype;
    type->ranked = fact.ranked;
    type->dims = model_.arena.SaveArray<DeclaredDim>(dims);
    type->encoded = {};
    return type;
  }

  Model& model_;
  DimNames names_;
  bool symbolic_;
  absl::flat_hash_map<std::tuple<const DeclaredType*, DType, bool, Exprs>, const DeclaredType*> shared_;
};

}  // namespace

absl::Status DeclareShapes(Rewriter& rewriter) {
  const Settings& settings = rewriter.settings();
  Declarer(rewriter.model(), settings.symbolic_value_info).Run(!IsSkipped(settings, kWriteValueInfo));
  return absl::OkStatus();
}

}  // namespace onnxfold
