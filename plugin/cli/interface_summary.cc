#include "plugin/cli/interface_summary.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "plugin/cli/escape.h"
#include "plugin/cli/text_table.h"
#include "plugin/cli/units.h"

namespace onnxfold::cli {
namespace {

using Cells = std::vector<std::string>;

struct Section {
  Cells heading;
  std::vector<Cells> rows;
  size_t left_columns = 2;
};

std::string SectionsAsText(const std::vector<Section>& sections, bool colour) {
  std::string text;
  for (const Section& section : sections) {
    if (section.rows.empty()) continue;
    TextTable table(section.left_columns);
    table.Add(section.heading, TextTable::Style::kBold);
    for (const Cells& row : section.rows) table.Add(row);
    text += (text.empty() ? "" : "\n") + table.Render(colour);
  }
  return text;
}

std::string SectionsAsMarkdown(const std::vector<Section>& sections) {
  std::string text;
  const auto add_row = [&text](const Cells& cells) {
    for (const std::string& cell : cells) text += "| " + (cell.empty() ? "" : CodeSpan(cell) + " ");
    text += "|\n";
  };
  for (const Section& section : sections) {
    if (section.rows.empty()) continue;
    text += "\n";
    add_row(section.heading);
    for (size_t i = 0; i < section.heading.size(); ++i) text += i < section.left_columns ? "|---" : "|--:";
    text += "|\n";
    std::ranges::for_each(section.rows, add_row);
  }
  return text;
}

// A long list, as of a decoder's caches, has one row for each run of equal types.
Section PortSection(const char* kind, const std::vector<Report::Port>& ports) {
  constexpr size_t kMostRows = 16;
  Section section = {.heading = {kind, "before", "after"}, .left_columns = 3};
  for (auto port = ports.begin(); port != ports.end();) {
    if (section.rows.size() == kMostRows) {
      section.rows.push_back({absl::StrFormat("and %d more", ports.end() - port), "", ""});
      break;
    }
    const auto end = std::find_if(port + 1, ports.end(), [&](const Report::Port& next) {
      return ports.size() <= kMostRows || next.before != port->before || next.after != port->after;
    });
    std::string name = port->original_name.empty() ? port->name : port->original_name + " -> " + port->name;
    if (end - port > 1) absl::StrAppendFormat(&name, " and %d like it", end - port - 1);
    const char* gone = port->value.empty() ? "removed" : "constant";
    section.rows.push_back(
        {name, port->before.empty() ? "new" : port->before, port->after.empty() ? gone : port->after});
    port = end;
  }
  return section;
}

std::vector<Section> PortSections(const Report& report) {
  return {PortSection("input", report.inputs), PortSection("output", report.outputs)};
}

std::string NameOfInspected(const Report::Inspection& model) {
  return model.file.empty() ? "in memory" : model.file;
}

std::vector<Section> ModelSections(const Report::Inspection& model) {
  Section whole = {{"model", NameOfInspected(model)}, {{"IR version", std::to_string(model.ir_version)}}};
  for (const auto& [domain, version] : model.opsets)
    whole.rows.push_back({"opset " + domain, std::to_string(version)});
  whole.rows.push_back({"nodes", std::to_string(model.size.nodes)});
  whole.rows.push_back({"constants", absl::StrFormat("%d, of %s", model.size.constants,
                                                     FormatBytes(model.size.constant_bytes))});
  whole.rows.push_back({"size", FormatBytes(model.size.file_bytes)});
  Section inputs = {{"input", "type"}};
  for (const auto& input : model.inputs) inputs.rows.push_back({input.name, input.type});
  if (model.inputs_with_defaults > 0) {
    inputs.rows.push_back({absl::StrFormat("%d more with a default", model.inputs_with_defaults), ""});
  }
  Section outputs = {{"output", "type"}};
  for (const auto& output : model.outputs) outputs.rows.push_back({output.name, output.type});
  Section requirements = {{"the graph requires"}};
  for (const std::string& requirement : model.requirements) requirements.rows.push_back({requirement});
  Section ops = {.heading = {"op", "count"}, .left_columns = 1};
  for (const auto& [name, count] : model.ops) ops.rows.push_back({name, std::to_string(count)});
  Section unknown = {{"unknown op", "first node", "count", "shapes hidden"}};
  for (const Report::UnknownOp& op : model.unknown_ops) {
    unknown.rows.push_back({op.name, op.node, std::to_string(op.count), std::to_string(op.hidden_shapes)});
  }
  Section weights = {{"largest weights", "type", "size"}};
  for (const auto& weight : model.largest_weights)
    weights.rows.push_back({weight.name, weight.type, FormatBytes(weight.bytes)});
  return {whole, inputs, outputs, requirements, ops, unknown, weights};
}

std::vector<Section> InspectionSections(const Report& report) {
  if (report.inspected.size() == 1) return ModelSections(report.inspected[0]);
  Section section = {.heading = {"differences"}, .left_columns = 3};
  for (const Report::Inspection& model : report.inspected) section.heading.push_back(NameOfInspected(model));
  for (const auto& [subject, first, second] : report.differences) {
    section.rows.push_back({subject, first.empty() ? "-" : first, second.empty() ? "-" : second});
  }
  if (section.rows.empty()) section.rows.push_back({"none in interface, ops or size", "", ""});
  return {section};
}

}  // namespace

std::string PortTable(const Report& report, bool colour) {
  return SectionsAsText(PortSections(report), colour);
}
std::string PortMarkdown(const Report& report) { return SectionsAsMarkdown(PortSections(report)); }

std::string HiddenShapeLines(const std::vector<Report::UnknownOp>& ops) {
  constexpr int kMostLines = 8;
  std::string text;
  int lines = 0;
  for (const Report::UnknownOp& op : ops) {
    if (op.hidden_shapes == 0 || ++lines > kMostLines) continue;
    text +=
        EscapeForTerminal(absl::StrFormat(
            "The unknown op %s (%s, first '%s') hides the %s of %s.", op.name, FormatCount(op.count, "node"),
            op.node, op.hidden_shapes == 1 ? "shape" : "shapes", FormatCount(op.hidden_shapes, "value"))) +
        "\n";
  }
  if (lines == 0) return text;
  return "\n" + text +
         "To describe an op, declare its results in the model's value_info, or load a --plugin.\n";
}

std::string InspectionText(const Report& report, bool colour) {
  return SectionsAsText(InspectionSections(report), colour) + HiddenShapeLines(report.unknown_ops);
}

std::string InspectionMarkdown(const Report& report) {
  return SectionsAsMarkdown(InspectionSections(report));
}

}  // namespace onnxfold::cli
