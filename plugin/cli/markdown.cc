#include "plugin/cli/markdown.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_format.h"
#include "plugin/cli/escape.h"
#include "plugin/cli/interface_summary.h"
#include "plugin/cli/units.h"

namespace onnxfold::cli {
namespace {

// Dark cells for the nodes that stay, and light ones for those that went.
std::string OpBar(const Report::Op& op, int64_t longest) {
  constexpr int64_t kCells = 24;
  const auto cells = [longest](int64_t count) { return (count * kCells + longest - 1) / longest; };
  std::string bar;
  for (int64_t i = 0; i < cells(std::max(op.before, op.after)); ++i) bar += i < cells(op.after) ? "█" : "░";
  return bar;
}

void AppendSizes(std::string& text, const Report& report) {
  text += "| | before | after | change |\n|---|--:|--:|--:|\n";
  const auto row = [&text](const char* name, std::optional<int64_t> before, std::optional<int64_t> after,
                           bool bytes) {
    if (!before || !after) return;
    const auto show = [bytes](int64_t value) { return bytes ? FormatBytes(value) : std::to_string(value); };
    absl::StrAppendFormat(&text, "| %s | %s | %s | %s |\n", name, show(*before), show(*after),
                          FormatChange(*before, *after));
  };
  row("nodes", report.before.nodes, report.after.nodes, false);
  row("constants", report.before.constants, report.after.constants, false);
  if (report.after.file_bytes > 0) row("size", report.before.file_bytes, report.after.file_bytes, true);
  if (report.memory_before && report.memory_after) {
    row("weights in memory", report.memory_before->weight_bytes, report.memory_after->weight_bytes, true);
    row("peak of activations", report.memory_before->peak_bytes, report.memory_after->peak_bytes, true);
  }
}

void AppendOps(std::string& text, std::vector<Report::Op> ops) {
  if (ops.empty()) return;
  const auto most = [](const Report::Op& op) { return std::max<int64_t>({op.before, op.after, 1}); };
  std::stable_sort(ops.begin(), ops.end(), [&](const auto& a, const auto& b) { return most(a) > most(b); });
  text += "\n| op | before | after | █ stays, ░ went |\n|---|--:|--:|---|\n";
  for (const Report::Op& op : ops) {
    absl::StrAppendFormat(&text, "| %s | %d | %d | %s |\n", CodeSpan(op.name), op.before, op.after,
                          OpBar(op, most(ops.front())));
  }
}

template <typename Item, typename Describe>
void AppendSection(std::string& text, const char* heading, const std::vector<Item>& items,
                   Describe describe) {
  if (items.empty()) return;
  // A comment on a pull request has a limit on its length.
  constexpr size_t kMostItems = 50;
  absl::StrAppendFormat(&text, "\n### %s\n\n", heading);
  for (size_t i = 0; i < std::min(items.size(), kMostItems); ++i) text += "- " + describe(items[i]) + "\n";
  if (items.size() > kMostItems) absl::StrAppendFormat(&text, "- and %d more\n", items.size() - kMostItems);
}

void AppendVerification(std::string& text, const Report::Verification& verification) {
  using enum Report::Verification::Outcome;
  const char* compared = verification.outcome == kPassed ? "passed" : "**failed**";
  absl::StrAppendFormat(&text, "\n### Verification: %s\n",
                        verification.outcome == kNotCompared ? "**nothing was compared**" : compared);
  if (!verification.detail.empty()) text += "\nDetail: " + CodeSpan(verification.detail) + "\n";
  if (verification.outputs.empty()) return;
  absl::StrAppendFormat(&text, "\n%s of ONNX Runtime, with rtol %g and atol %g.\n\n",
                        FormatCount(std::ssize(verification.runs), "run"), verification.rtol,
                        verification.atol);
  text += "| output | largest error | relative | |\n|---|--:|--:|---|\n";
  for (const Report::Verification::Output& output : verification.outputs) {
    absl::StrAppendFormat(&text, "| %s | %.3g | %.3g | %s |\n", CodeSpan(output.name), output.max_abs_error,
                          output.max_rel_error, output.passed ? "ok" : "**differs**");
  }
}

}  // namespace

std::string ToMarkdown(const Report& report, std::string_view title) {
  std::string text = "## onnxfold: " + CodeSpan(title) + "\n";
  if (!report.inspected.empty()) return text + InspectionMarkdown(report);
  text += "\n";
  AppendSizes(text, report);
  text += PortMarkdown(report);
  AppendOps(text, report.ops);
  if (report.verification) AppendVerification(text, *report.verification);
  AppendSection(text, "Unmet conditions", report.unmet, CodeSpan);
  AppendSection(text, "Assumptions", report.assumptions, CodeSpan);
  AppendSection(text, "Warnings", report.warnings, CodeSpan);
  AppendSection(text, "Unknown ops", report.unknown_ops, [](const Report::UnknownOp& op) {
    return absl::StrFormat("%d × %s, which hides %s", op.count, CodeSpan(op.name),
                           FormatCount(op.hidden_shapes, "shape"));
  });
  AppendSection(text, "Invalid nodes", report.diagnostics,
                [](const Report::Diagnostic& diagnostic) { return CodeSpan(diagnostic.message); });
  AppendSection(text, "Shape nodes that stay", report.leftovers, [](const Report::Leftover& group) {
    return absl::StrFormat("%d × %s: %s%s", group.nodes.size(), CodeSpan(group.op), CodeSpan(group.reason),
                           group.hint.empty() ? "" : "; try " + CodeSpan(group.hint));
  });
  return text;
}

std::string CheckToMarkdown(std::span<const CheckedModel> models) {
  std::string text;
  for (const CheckedModel& model : models) {
    if (!text.empty()) text += "\n";
    text += model.report ? ToMarkdown(*model.report, model.file)
                         : "## onnxfold: " + CodeSpan(model.file) + "\n\n**Failed:** " +
                               CodeSpan(model.error.message) + "\n";
  }
  return text;
}

}  // namespace onnxfold::cli
