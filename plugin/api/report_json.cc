#include <google/protobuf/util/json_util.h>

#include <string>
#include <string_view>

#include "ir/utf8.h"
#include "onnxfold/onnxfold.h"
#include "plugin/api/boundary.h"
#include "plugin/api/checked_model.h"
#include "proto/report.pb.h"

namespace onnxfold {
namespace {

void Fill(const std::string& from, std::string& to) { to = AsUtf8(from); }

template <typename From, typename To>
void FillEach(const std::vector<From>& from, google::protobuf::RepeatedPtrField<To>* to);

void Fill(const Report::Size& from, json::Size& to) {
  to.set_nodes(static_cast<int32_t>(from.nodes));
  to.set_constants(static_cast<int32_t>(from.constants));
  to.set_constant_bytes(static_cast<double>(from.constant_bytes));
  to.set_file_bytes(static_cast<double>(from.file_bytes));
}

void Fill(const Report::UnfiredRule& from, json::UnfiredRule& to) {
  Fill(from.rule, *to.mutable_rule());
  Fill(from.node, *to.mutable_node());
  to.set_matched_nodes(static_cast<int32_t>(from.matched_nodes));
  to.set_pattern_nodes(static_cast<int32_t>(from.pattern_nodes));
  Fill(from.reason, *to.mutable_reason());
}

void Fill(const Report::Op& from, json::Op& to) {
  to.set_name(AsUtf8(from.name));
  to.set_before(static_cast<int32_t>(from.before));
  to.set_after(static_cast<int32_t>(from.after));
}

void Fill(const Report::Step& from, json::Step& to) {
  to.set_name(AsUtf8(from.name));
  to.set_count(static_cast<int32_t>(from.count));
  to.set_seconds(from.seconds);
}

void Fill(const Report::Declined& from, json::Declined& to) {
  to.set_rule(AsUtf8(from.rule));
  to.set_check(from.check);
  to.set_count(static_cast<int32_t>(from.count));
  to.set_node(AsUtf8(from.node));
  to.set_detail(AsUtf8(from.detail));
}

void Fill(const Report::Diagnostic::Field& from, json::Diagnostic::Field& to) {
  to.set_label(AsUtf8(from.label));
  to.set_text(AsUtf8(from.text));
}

void Fill(const Report::Diagnostic& from, json::Diagnostic& to) {
  to.set_node(AsUtf8(from.node));
  to.set_op(AsUtf8(from.op));
  to.set_check(AsUtf8(from.check));
  to.set_rule(AsUtf8(from.rule));
  FillEach(from.operands, to.mutable_operands());
  to.set_message(AsUtf8(from.message));
}

void Fill(const Report::Leftover& from, json::Leftover& to) {
  to.set_reason(AsUtf8(from.reason));
  to.set_hint(AsUtf8(from.hint));
  to.set_op(AsUtf8(from.op));
  FillEach(from.nodes, to.mutable_nodes());
}

void Fill(const Report::Edit::Node& from, json::Edit::Node& to) {
  to.set_id(from.id);
  to.set_name(AsUtf8(from.name));
  to.set_op(AsUtf8(from.op));
}

void Fill(const Report::Edit& from, json::Edit& to) {
  to.set_rule(AsUtf8(from.rule));
  to.set_rounds(from.rounds);
  FillEach(from.removed, to.mutable_removed());
  FillEach(from.added, to.mutable_added());
  FillEach(from.changed, to.mutable_changed());
}

void Fill(const Report::Touch& from, json::Touch& to) {
  to.set_value(AsUtf8(from.value));
  to.set_rule(AsUtf8(from.rule));
}

void Fill(const Report::Memory::Activation& from, json::Memory::Activation& to) {
  to.set_name(AsUtf8(from.name));
  to.set_type(AsUtf8(from.type));
  to.set_formula(AsUtf8(from.formula));
  if (from.bytes) to.set_bytes(static_cast<double>(*from.bytes));
}

void Fill(const Report::Memory& from, json::Memory& to) {
  to.set_weight_bytes(static_cast<double>(from.weight_bytes));
  if (from.peak_bytes) to.set_peak_bytes(static_cast<double>(*from.peak_bytes));
  to.set_peak_node(AsUtf8(from.peak_node));
  FillEach(from.largest, to.mutable_largest());
  to.set_unsized(static_cast<int32_t>(from.unsized));
}

void Fill(const Report::Verification::Output& from, json::Verification::Output& to) {
  to.set_name(AsUtf8(from.name));
  to.set_max_abs_error(from.max_abs_error);
  to.set_max_rel_error(from.max_rel_error);
  to.set_passed(from.passed);
}

void Fill(const Report::Verification& from, json::Verification& to) {
  using Verdict = Report::Verification::Outcome;
  if (from.outcome == Verdict::kPassed) to.set_outcome(json::Verification::PASSED);
  if (from.outcome == Verdict::kFailed) to.set_outcome(json::Verification::FAILED);
  to.set_detail(AsUtf8(from.detail));
  to.set_rtol(from.rtol);
  to.set_atol(from.atol);
  FillEach(from.runs, to.mutable_runs());
  FillEach(from.outputs, to.mutable_outputs());
  if (!from.first_difference.value.empty()) Fill(from.first_difference, *to.mutable_first_difference());
}

void Fill(const Report::Port& from, json::Port& to) {
  to.set_name(AsUtf8(from.name));
  to.set_original_name(AsUtf8(from.original_name));
  to.set_before(AsUtf8(from.before));
  to.set_after(AsUtf8(from.after));
  FillEach(from.dims, to.mutable_dims());
  to.set_value(AsUtf8(from.value));
}

void Fill(const Report::UnknownOp& from, json::UnknownOp& to) {
  to.set_name(AsUtf8(from.name));
  to.set_count(static_cast<int32_t>(from.count));
  to.set_node(AsUtf8(from.node));
  to.set_hidden_shapes(static_cast<int32_t>(from.hidden_shapes));
}

void Fill(const Report::Inspection::Tensor& from, json::Inspection::Tensor& to) {
  to.set_name(AsUtf8(from.name));
  to.set_type(AsUtf8(from.type));
  to.set_bytes(static_cast<double>(from.bytes));
}

void Fill(const Report::Inspection::Count& from, json::Inspection::Count& to) {
  to.set_name(AsUtf8(from.name));
  to.set_count(static_cast<int32_t>(from.count));
}

void Fill(const Report::Inspection::Opset& from, json::Inspection::Opset& to) {
  to.set_domain(AsUtf8(from.domain));
  to.set_version(static_cast<int32_t>(from.version));
}

void Fill(const Report::Inspection& from, json::Inspection& to) {
  to.set_file(AsUtf8(from.file));
  to.set_ir_version(static_cast<int32_t>(from.ir_version));
  FillEach(from.opsets, to.mutable_opsets());
  Fill(from.size, *to.mutable_size());
  FillEach(from.inputs, to.mutable_inputs());
  to.set_inputs_with_defaults(static_cast<int32_t>(from.inputs_with_defaults));
  FillEach(from.outputs, to.mutable_outputs());
  FillEach(from.ops, to.mutable_ops());
  FillEach(from.largest_weights, to.mutable_largest_weights());
  FillEach(from.unknown_ops, to.mutable_unknown_ops());
  FillEach(from.requirements, to.mutable_requirements());
}

void Fill(const Report::Difference& from, json::Difference& to) {
  to.set_subject(AsUtf8(from.subject));
  to.set_first(AsUtf8(from.first));
  to.set_second(AsUtf8(from.second));
}

template <typename From, typename To>
void FillEach(const std::vector<From>& from, google::protobuf::RepeatedPtrField<To>* to) {
  for (const From& item : from) Fill(item, *to->Add());
}

void Fill(const Report& from, json::Report& to) {
  to.set_schema_version(Report::kSchemaVersion);
  to.set_tool_version(std::string(Version()));
  to.set_changed(from.changed);
  Fill(from.before, *to.mutable_before());
  Fill(from.after, *to.mutable_after());
  to.set_seconds(from.seconds);
  FillEach(from.ops, to.mutable_ops());
  FillEach(from.passes, to.mutable_passes());
  FillEach(from.rules, to.mutable_rules());
  FillEach(from.declined, to.mutable_declined());
  FillEach(from.unfired_rules, to.mutable_unfired_rules());
  FillEach(from.assumptions, to.mutable_assumptions());
  FillEach(from.hints, to.mutable_hints());
  FillEach(from.diagnostics, to.mutable_diagnostics());
  FillEach(from.inputs, to.mutable_inputs());
  FillEach(from.outputs, to.mutable_outputs());
  FillEach(from.unknown_ops, to.mutable_unknown_ops());
  FillEach(from.inspected, to.mutable_inspected());
  FillEach(from.differences, to.mutable_differences());
  FillEach(from.unmet, to.mutable_unmet());
  FillEach(from.warnings, to.mutable_warnings());
  FillEach(from.leftovers, to.mutable_leftovers());
  FillEach(from.edits, to.mutable_edits());
  FillEach(from.touched, to.mutable_touched());
  if (from.memory_before) Fill(*from.memory_before, *to.mutable_memory_before());
  if (from.memory_after) Fill(*from.memory_after, *to.mutable_memory_after());
  if (from.verification) Fill(*from.verification, *to.mutable_verification());
}

Report TotalOf(std::span<const CheckedModel> models) {
  const auto add = [](Report::Size& sum, const Report::Size& size) {
    sum.nodes += size.nodes;
    sum.constants += size.constants;
    sum.constant_bytes = SaturatingAdd(sum.constant_bytes, size.constant_bytes);
    sum.file_bytes += size.file_bytes;
  };
  Report total;
  for (const CheckedModel& model : models) {
    if (!model.report) continue;
    if (models.size() == 1) return *model.report;
    total.changed |= model.report->changed;
    total.seconds += model.report->seconds;
    add(total.before, model.report->before);
    add(total.after, model.report->after);
  }
  return total;
}

Result<std::string> Printed(const json::Report& message) {
  google::protobuf::util::JsonPrintOptions style;
  style.add_whitespace = true;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  style.always_print_fields_with_no_presence = true;
#else
  style.always_print_primitive_fields = true;
#endif
  style.preserve_proto_field_names = true;
  std::string text;
  const auto status = google::protobuf::util::MessageToJsonString(message, &text, style);
  if (!status.ok()) return Error{Error::Kind::kInternal, status.ToString()};
  return text;
}

}  // namespace

Result<std::string> CheckToJson(std::span<const CheckedModel> models) {
  return WithoutExceptions([&]() -> Result<std::string> {
    json::Report message;
    Fill(TotalOf(models), message);
    for (const CheckedModel& model : models) {
      json::CheckedModel& entry = *message.add_models();
      entry.set_file(AsUtf8(model.file));
      entry.set_passed(model.passed());
      entry.set_error(AsUtf8(model.error.message));
      if (model.report) Fill(*model.report, *entry.mutable_report());
    }
    return Printed(message);
  });
}

Result<std::string> api::ToJson(const Report& report) {
  return WithoutExceptions([&]() -> Result<std::string> {
    json::Report message;
    Fill(report, message);
    return Printed(message);
  });
}

}  // namespace onnxfold
