#include "plugin/cli/summary.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "plugin/cli/escape.h"
#include "plugin/cli/interface_summary.h"
#include "plugin/cli/text_table.h"
#include "plugin/cli/units.h"

namespace onnxfold::cli {
namespace {

std::vector<std::string> CountRow(const std::string& name, int64_t before, int64_t after) {
  return {name, std::to_string(before), std::to_string(after), FormatChange(before, after)};
}

std::vector<std::string> BytesRow(const std::string& name, int64_t before, int64_t after) {
  return {name, FormatBytes(before), FormatBytes(after), FormatChange(before, after)};
}

}  // namespace

std::string OpTable(const Report& report, bool colour) {
  using enum TextTable::Style;
  TextTable table;
  table.Add({"op", "before", "after", "change"}, kBold);
  for (const Report::Op& op : report.ops) {
    const auto changed = op.after < op.before ? kGreen : kYellow;
    table.Add(CountRow(op.name, op.before, op.after), op.after == op.before ? kPlain : changed);
  }
  table.Add({});
  table.Add(CountRow("nodes", report.before.nodes, report.after.nodes), kBold);
  table.Add(CountRow("constants", report.before.constants, report.after.constants));
  if (report.after.file_bytes > 0)
    table.Add(BytesRow("size", report.before.file_bytes, report.after.file_bytes));
  table.Add({"time", "", FormatSeconds(report.seconds)});
  std::string text = table.Render(colour);
  for (const std::string& hint : report.hints) text += "\n" + EscapeForTerminal(hint) + "\n";
  return text;
}

std::string RunSummary(const Report& report, bool colour) {
  return OpTable(report, colour) + "\n" + PortTable(report, colour) + HiddenShapeLines(report.unknown_ops);
}

std::string ChangeSummary(const Report& report) {
  const Report::Size& before = report.before;
  const Report::Size& after = report.after;
  const std::string change = FormatChange(before.nodes, after.nodes);
  return absl::StrFormat("%d -> %s%s, %d -> %s (%s -> %s)", before.nodes, FormatCount(after.nodes, "node"),
                         change.empty() ? "" : " (" + change + ")", before.constants,
                         FormatCount(after.constants, "constant"), FormatBytes(before.constant_bytes),
                         FormatBytes(after.constant_bytes));
}

std::string LeftoverSummary(const Report& report) {
  if (report.leftovers.empty()) return "No shape nodes are left.\n";
  std::string text;
  for (const Report::Leftover& group : report.leftovers) {
    const int64_t count = std::ssize(group.nodes);
    std::string line = absl::StrFormat("%s %s because %s", FormatCount(count, group.op + " node"),
                                       count == 1 ? "stays" : "stay", group.reason);
    if (!group.hint.empty()) line += "; try `" + group.hint + "`";
    if (count > 0) line += (count == 1 ? " (" : " (first: ") + group.nodes.front() + ")";
    text += EscapeForTerminal(line) + "\n";
  }
  return text;
}

std::string MemorySummary(const Report::Memory& before, const Report::Memory& after) {
  const auto exactly = [](std::optional<int64_t> bytes) {
    return bytes ? std::to_string(*bytes) : "dynamic";
  };
  TextTable totals;
  totals.Add({"memory in bytes", "before", "after", "change"});
  totals.Add(CountRow("weights", before.weight_bytes, after.weight_bytes));
  const bool known = before.peak_bytes && after.peak_bytes;
  totals.Add({"peak of activations", exactly(before.peak_bytes), exactly(after.peak_bytes),
              known ? FormatChange(*before.peak_bytes, *after.peak_bytes) : ""});
  std::string text = totals.Render();
  if (!after.peak_node.empty()) text += "The peak is at " + EscapeForTerminal(after.peak_node) + ".\n";
  if (after.unsized > 0) text += FormatCount(after.unsized, "activation") + " could not be sized.\n";
  if (after.largest.empty()) return text;

  TextTable largest;
  largest.Add({"largest activations", "type", "bytes"});
  for (const Report::Memory::Activation& tensor : after.largest) {
    largest.Add({tensor.name, tensor.type, tensor.bytes ? exactly(tensor.bytes) : tensor.formula});
  }
  return text + "\n" + largest.Render();
}

std::string VerificationTable(const Report::Verification& verification) {
  TextTable table;
  table.Add({"output", "largest error", "relative", ""});
  for (const Report::Verification::Output& output : verification.outputs) {
    table.Add({output.name, absl::StrFormat("%.3g", output.max_abs_error),
               absl::StrFormat("%.3g", output.max_rel_error), output.passed ? "ok" : "DIFFERS"});
  }
  std::string text = absl::StrFormat("Compared in %s of ONNX Runtime, with rtol %g and atol %g:\n",
                                     FormatCount(std::ssize(verification.runs), "run"), verification.rtol,
                                     verification.atol);
  for (const std::string& run : verification.runs) text += "  " + EscapeForTerminal(run) + "\n";
  return text + table.Render();
}

std::string StepList(const std::vector<StepInfo>& steps) {
  using enum StepInfo::Kind;
  int width = 0;
  for (const StepInfo& step : steps) width = std::max(width, static_cast<int>(step.name.size()));
  std::string text;
  for (const auto& [kind, heading] : {std::pair(kPass, "Passes"), {kRule, "Rules"}, {kPlugin, "Plugins"}}) {
    absl::StrAppendFormat(&text, "%s%s:\n", text.empty() ? "" : "\n", heading);
    for (const StepInfo& step : steps) {
      if (step.kind != kind) continue;
      absl::StrAppendFormat(&text, "  %-*s  %s%s%s\n", width, EscapeForTerminal(step.name),
                            EscapeForTerminal(step.summary), step.required ? " [cannot be skipped]" : "",
                            step.rounds ? " [off with --exact]" : "");
    }
  }
  return text;
}

}  // namespace onnxfold::cli
