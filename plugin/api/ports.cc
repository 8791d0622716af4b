#include "plugin/api/ports.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "ir/text.h"
#include "passes/interface/input_dims.h"

namespace onnxfold {
namespace {

// Those of the result come first, in its order.
class PortList {
 public:
  PortList(std::vector<Report::Port> before, const OriginalNames& originals)
      : before_(std::move(before)), originals_(originals), is_taken_(before_.size()) {
    for (size_t i = 0; i < before_.size(); ++i) positions_.try_emplace(before_[i].name, i);
  }

  Report::Port& Add(std::string_view name, const DeclaredType* type) {
    const auto renamed = originals_.find(name);
    Report::Port& port = Take(renamed != originals_.end() ? renamed->second : name, type);
    if (port.name != name) port.original_name = std::exchange(port.name, name);
    port.after = TypeText(type, port.dims);
    return port;
  }

  Report::Port& Take(std::string_view name, const DeclaredType* type) {
    Report::Port& port = ports_.emplace_back(Report::Port{.name = Cat(name), .dims = DimTexts(type)});
    if (const auto found = positions_.find(name); found != positions_.end()) {
      port.before = before_[found->second].before;
      is_taken_[found->second] = true;
    }
    return port;
  }

  std::vector<Report::Port> WithTheRest() && {
    for (size_t i = 0; i < before_.size(); ++i) {
      if (!is_taken_[positions_.at(before_[i].name)]) ports_.push_back(before_[i]);
    }
    return std::move(ports_);
  }

 private:
  const std::vector<Report::Port> before_;
  const OriginalNames& originals_;
  std::vector<bool> is_taken_;
  absl::flat_hash_map<std::string_view, size_t> positions_;
  std::vector<Report::Port> ports_;
};

}  // namespace

std::vector<std::string> DimTexts(const DeclaredType* type) {
  std::vector<std::string> texts;
  if (type == nullptr) return texts;
  for (const DeclaredDim& dim : type->dims) {
    texts.push_back(IsFixedDim(dim) ? Cat(dim.number) : HasOwnName(dim) ? Cat(dim.name) : "?");
  }
  return texts;
}

std::string TypeText(const DeclaredType* type, const std::vector<std::string>& dims) {
  if (type == nullptr || type->kind == ValueKind::kUnknown) return "?";
  if (type->kind == ValueKind::kOther) return "no tensor";
  std::string tensor = Cat(type->dtype == DType::kUndefined ? "?" : Cat(type->dtype), "[",
                           type->ranked ? absl::StrJoin(dims, ",") : "...", "]");
  if (type->kind == ValueKind::kTensor) return tensor;
  return Cat(type->kind == ValueKind::kSequence ? "seq(" : "optional(", tensor, ")");
}

void ListPorts(const Graph& graph, Report& report) {
  const auto port = [](std::string_view name, const DeclaredType* type) {
    return Report::Port{.name = Cat(name), .before = TypeText(type, DimTexts(type))};
  };
  for (const Value* input : graph.inputs) {
    if (input->role == ValueRole::kInput) report.inputs.push_back(port(input->name, input->declared));
  }
  for (const GraphOutput& output : graph.outputs)
    report.outputs.push_back(port(output.name, output.declared));
}

void UpdatePorts(const Graph& graph, const JobLog& log, Report& report) {
  PortList inputs(std::move(report.inputs), log.original_names);
  for (const Value* input : graph.inputs) {
    if (input->role == ValueRole::kInput) inputs.Add(input->name, input->declared);
  }
  for (const auto& [input, name, value] : log.removed_inputs) {
    Report::Port& port = inputs.Take(name, input->declared);
    if (port.before.empty()) port.before = TypeText(input->declared, port.dims);
    port.value = value;
    if (!input->is_constant()) continue;
    port.dims.clear();
    for (const Expr dim : input->fact.dims) port.dims.push_back(ToString(dim));
  }
  report.inputs = std::move(inputs).WithTheRest();

  PortList outputs(std::move(report.outputs), log.original_names);
  for (const GraphOutput& output : graph.outputs) outputs.Add(output.name, output.declared);
  report.outputs = std::move(outputs).WithTheRest();
}

}  // namespace onnxfold
