#include "plugin/api/inspection.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "ir/text.h"
#include "onnxfold/onnxfold.h"
#include "passes/interface/dim_symbols.h"
#include "plugin/api/boundary.h"
#include "plugin/api/ports.h"

namespace onnxfold {
namespace {

using Inspection = Report::Inspection;

std::vector<Inspection::Tensor> LargestWeights(const Model& model) {
  constexpr size_t kMostListed = 5;
  std::vector<Inspection::Tensor> weights;
  const auto offer = [&](const Value& value, const Tensor& tensor) {
    const int64_t bytes = tensor ? tensor.file_bytes() : 0;
    if (bytes == 0 || (weights.size() == kMostListed && bytes <= weights.back().bytes)) return;
    weights.insert(std::ranges::upper_bound(weights, bytes, std::greater(), &Inspection::Tensor::bytes),
                   {Cat(value.name), Cat(tensor.dtype(), tensor.dims()), bytes});
    if (weights.size() > kMostListed) weights.pop_back();
  };
  for (Graph* root : model.RootGraphs()) {
    root->ForEachGraph([&](const Graph& graph) {
      for (const Value* value : graph.initializers) {
        ForEachStoredTensor(*value, [&](const Tensor& tensor) { offer(*value, tensor); });
      }
    });
  }
  return weights;
}

// A dim in terms of the inputs' says more than a name of the exporter's.
std::string InferredOutputType(const GraphOutput& output, const Value* value) {
  constexpr size_t kLongestFormula = 48;
  std::vector<std::string> dims = DimTexts(output.declared);
  if (value == nullptr || value->fact.dims.size() != dims.size()) return TypeText(output.declared, dims);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const Expr dim = Resolve(value->fact.dims[axis]);
    if (HasOtherSymbols({&dim, 1})) continue;
    if (std::string text = ToString(dim); text.size() <= kLongestFormula) dims[axis] = std::move(text);
  }
  return TypeText(output.declared, dims);
}

// All that is said of a model, by subject.
std::vector<std::pair<std::string, std::string>> StatementsOf(const Inspection& model) {
  std::vector<std::pair<std::string, std::string>> all = {{"IR version", Cat(model.ir_version)}};
  for (const auto& [domain, version] : model.opsets) all.emplace_back("opset " + domain, Cat(version));
  for (const auto& [kind, ports] : {std::pair("input", &model.inputs), {"output", &model.outputs}}) {
    for (const Inspection::Tensor& port : *ports) all.emplace_back(Cat(kind, " ", port.name), port.type);
  }
  all.emplace_back("inputs with defaults", Cat(model.inputs_with_defaults));
  for (const std::string& requirement : model.requirements)
    all.emplace_back("requires " + requirement, "yes");
  for (const auto& [name, count] : model.ops) all.emplace_back("op " + name, Cat(count));
  all.emplace_back("nodes", Cat(model.size.nodes));
  all.emplace_back("constants", Cat(model.size.constants));
  all.emplace_back("bytes of constants", Cat(model.size.constant_bytes));
  all.emplace_back("bytes of files", Cat(model.size.file_bytes));
  return all;
}

// The same ports in another order matter to a caller that binds them by position.
void CompareOrder(std::string_view kind, const std::vector<Inspection::Tensor>& first,
                  const std::vector<Inspection::Tensor>& second,
                  std::vector<Report::Difference>& differences) {
  const auto name = &Inspection::Tensor::name;
  const auto [a, b] = std::ranges::mismatch(first, second, {}, name, name);
  if (first.size() != second.size() || a == first.end() || std::ranges::count(first, b->name, name) == 0)
    return;
  differences.push_back({Cat(kind, " at position ", a - first.begin()), a->name, b->name});
}

std::vector<Report::Difference> DifferencesOf(const Inspection& first, const Inspection& second) {
  std::vector<Report::Difference> all;
  absl::flat_hash_map<std::string, size_t> positions;
  for (const auto& [subject, text] : StatementsOf(first)) {
    if (positions.try_emplace(subject, all.size()).second) all.push_back({subject, text, ""});
  }
  for (const auto& [subject, text] : StatementsOf(second)) {
    if (positions.try_emplace(subject, all.size()).second) all.push_back({subject, "", ""});
    all[positions.at(subject)].second = text;
  }
  std::erase_if(all, [](const Report::Difference& entry) { return entry.first == entry.second; });
  CompareOrder("input", first.inputs, second.inputs, all);
  CompareOrder("output", first.outputs, second.outputs, all);
  // What only the second model has goes to its kind.
  const auto kind = [](const Report::Difference& entry) {
    constexpr std::string_view kKinds[] = {"IR ", "opset ", "input", "output", "requires ", "op "};
    return std::ranges::find_if(kKinds, [&](auto start) { return entry.subject.starts_with(start); }) -
           kKinds;
  };
  std::ranges::stable_sort(all, {}, kind);
  return all;
}

}  // namespace

Inspection BeginInspection(const Model& model, const Census& census, std::string_view file) {
  Inspection inspection = {.file = Cat(file), .ir_version = model.ir_version, .size = census.size};
  for (const Opset& opset : model.opsets) {
    inspection.opsets.push_back({opset.domain.empty() ? "ai.onnx" : Cat(opset.domain), opset.version});
  }
  inspection.inputs_with_defaults =
      std::ranges::count(model.graph->inputs, ValueRole::kDefaulted, &Value::role);
  for (const auto& [name, count] : census.ops) inspection.ops.push_back({name, count});
  std::ranges::stable_sort(inspection.ops, std::greater(), &Inspection::Count::count);
  inspection.largest_weights = LargestWeights(model);
  return inspection;
}

void FinishInspection(const Model& model, Report& report) {
  Inspection& inspection = report.inspected.back();
  for (const Report::Port& port : report.inputs) {
    if (!port.after.empty()) inspection.inputs.push_back({port.name, port.after});
  }
  const Graph& graph = *model.graph;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    inspection.outputs.push_back(
        {Cat(graph.outputs[i].name), InferredOutputType(graph.outputs[i], graph.output_values()[i])});
  }
  inspection.unknown_ops = report.unknown_ops;
}

Result<Report> api::InspectFile(const std::filesystem::path& input, Options options) {
  return WithoutExceptions([&]() -> Result<Report> {
    options.inspect = true;
    Result<Simplified> model = Simplified::FromFile(input, options);
    if (!model.ok()) return model.error();
    return std::move(model->report());
  });
}

Result<Report> api::CompareInspected(const Report& first, const Report& second) {
  return WithoutExceptions([&]() -> Result<Report> {
    if (first.inspected.size() != 1 || second.inspected.size() != 1) {
      return Error{Error::Kind::kBadInput, "each report must be of one inspected model"};
    }
    Report both = {.before = first.before, .after = second.before, .seconds = first.seconds + second.seconds};
    both.inspected = {first.inspected[0], second.inspected[0]};
    both.differences = DifferencesOf(both.inspected[0], both.inspected[1]);
    both.changed = !both.differences.empty();
    std::map<std::string, Report::Op> ops;
    for (const auto& [name, count] : both.inspected[0].ops) ops[name].before = count;
    for (const auto& [name, count] : both.inspected[1].ops) ops[name].after = count;
    for (const auto& [name, op] : ops) both.ops.push_back({name, op.before, op.after});
    return both;
  });
}

}  // namespace onnxfold
