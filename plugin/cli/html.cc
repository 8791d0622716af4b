#include "plugin/cli/html.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "ir/text.h"
#include "ir/utf8.h"
#include "onnxfold/onnxfold.h"
#include "plugin/api/record/drawing.h"
#include "plugin/cli/units.h"
#include "web/assets.h"

namespace onnxfold::cli {
namespace {

std::string HtmlText(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()}, {{"&", "&amp;"},
                                                          {"<", "&lt;"},
                                                          {">", "&gt;"},
                                                          {"\"", "&quot;"},
                                                          {absl::string_view("\0", 1), "\uFFFD"}});
}

std::string HtmlCode(std::string_view text) { return Cat("<code>", HtmlText(text), "</code>"); }

std::string Figure(std::string_view name, std::string_view before, std::string_view after,
                   std::string_view change) {
  return Cat("<div><dt>", name, "</dt><dd>", before == after ? "" : Cat("<span>", before, " →</span> "),
             after, " <small>", change, "</small></dd></div>\n");
}

std::string Figures(const Report& report) {
  std::string html;
  const auto count = [&](std::string_view name, int64_t before, int64_t after) {
    html += Figure(name, Cat(before), Cat(after), FormatChange(before, after));
  };
  const auto bytes = [&](std::string_view name, int64_t before, int64_t after) {
    html += Figure(name, FormatBytes(before), FormatBytes(after), FormatChange(before, after));
  };
  count("Nodes", report.before.nodes, report.after.nodes);
  count("Constants", report.before.constants, report.after.constants);
  if (report.after.file_bytes > 0) bytes("Size", report.before.file_bytes, report.after.file_bytes);
  if (report.memory_before && report.memory_after) {
    bytes("Weights in memory", report.memory_before->weight_bytes, report.memory_after->weight_bytes);
    if (report.memory_before->peak_bytes && report.memory_after->peak_bytes)
      bytes("Peak of activations", *report.memory_before->peak_bytes, *report.memory_after->peak_bytes);
  }
  if (report.drawing)
    html += Figure("Opset", Cat(report.drawing->opset_before), Cat(report.drawing->opset_after), "");
  return Cat("<dl class=\"figures\">\n", html, "</dl>\n");
}

std::string Notice(std::string_view kind, std::string_view heading, const std::vector<std::string>& lines) {
  if (lines.empty()) return "";
  std::string html = Cat("<section class=\"notice ", kind, "\"><h2>", heading, "</h2><ul>\n");
  for (const std::string& line : lines) html += Cat("<li>", HtmlText(line), "</li>\n");
  return html + "</ul></section>\n";
}

std::string VerificationNotice(const Report::Verification& verification) {
  std::vector<std::string> lines;
  if (!verification.detail.empty()) lines.push_back(verification.detail);
  for (const Report::Verification::Output& output : verification.outputs) {
    lines.push_back(Cat(output.name, output.passed ? " agrees" : " differs", ": the largest error is ",
                        output.max_abs_error));
  }
  using enum Report::Verification::Outcome;
  if (verification.outcome == kPassed) return Notice("good", "Verified in ONNX Runtime", lines);
  return Notice("bad", verification.outcome == kFailed ? "Verification failed" : "Nothing was compared",
                lines);
}

std::string Notices(const Report& report) {
  std::vector<std::string> invalid;
  for (const Report::Diagnostic& diagnostic : report.diagnostics) invalid.push_back(diagnostic.message);
  return Cat(report.verification ? VerificationNotice(*report.verification) : "",
             Notice("", "The result holds only under these assumptions", report.assumptions),
             Notice("warning", "Warnings", report.warnings), Notice("bad", "Invalid nodes", invalid));
}

std::string TableHead(std::string_view id, std::string_view heading, std::string_view cells) {
  return Cat("<section class=\"card\" id=\"", id, "\"><h2>", heading, "</h2><table><thead><tr>", cells,
             "</tr></thead><tbody>\n");
}

constexpr std::string_view kTableEnd = "</tbody></table></section>\n";

std::string OpRows(std::vector<Report::Op> ops) {
  const auto most = [](const Report::Op& op) { return std::max<int64_t>({op.before, op.after, 1}); };
  std::ranges::stable_sort(ops, std::greater(), most);
  std::string html = TableHead("ops", "Ops", "<th>Op</th><th>Before</th><th>After</th><td></td>");
  for (const Report::Op& op : ops) {
    const auto part = [&](std::string_view kind, int64_t count) {
      const int64_t percent = (100 * count + most(ops[0]) - 1) / most(ops[0]);
      return count <= 0 ? "" : Cat("<i class=\"", kind, "\" style=\"width:", percent, "%\"></i>");
    };
    html +=
        Cat("<tr><td>", HtmlCode(op.name), "</td><td>", op.before, "</td><td>", op.after,
            "</td><td><div class=\"bar\">", part("kept", std::min(op.before, op.after)),
            part("removed", op.before - op.after), part("added", op.after - op.before), "</div></td></tr>\n");
  }
  return Cat(html, kTableEnd);
}

std::string PortRows(std::string_view id, std::string_view heading, const std::vector<Drawing::Port>& ports) {
  std::string html = TableHead(id, heading, "<th>Name</th><th>Type</th>");
  for (const Drawing::Port& port : ports) {
    html +=
        Cat("<tr><td>", HtmlCode(port.name), "</td><td>", port.after.empty() ? "gone" : HtmlCode(port.after));
    if (port.before != port.after)
      html += Cat("<small>", port.before.empty() ? "new" : "was " + HtmlCode(port.before), "</small>");
    html += "</td></tr>\n";
  }
  return Cat(html, kTableEnd);
}

std::string RuleRows(const std::vector<Report::Step>& rules) {
  std::string html = TableHead("rules", "Rules", "<th>Rule</th><th>Edits</th>");
  for (const Report::Step& rule : rules)
    html += Cat("<tr><td>", HtmlCode(rule.name), "</td><td>", rule.count, "</td></tr>\n");
  return Cat(html, kTableEnd);
}

// Or empty.
std::string_view WhyNoGraphs(const Report& report) {
  if (!report.drawing) return "This run did not record its edits: set the option record_edits.";
  if (!kReportScript.empty()) return "";
  return "This onnxfold was built without esbuild or dagre. Install both and build it again. The JSON report "
         "lists the edits in any case.";
}

std::string HtmlPage(const Report& report, std::string_view title) {
  const Drawing* drawing = report.drawing.get();
  const std::string_view lack = WhyNoGraphs(report);
  std::string html =
      Cat("<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          // It names no host, so the page can fetch nothing.
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'unsafe-inline' 'unsafe-eval' "
          "data:\">\n"
          "<link rel=\"icon\" href=\"data:,\"><title>",
          HtmlText(title), " · onnxfold</title>\n<style>\n", kReportStyle, "</style></head>\n<body><main>",
          "<article id=\"report\">\n<header><h1>", HtmlText(title), "</h1><p>",
          report.changed ? "Simplified" : "Nothing to simplify, found", " by onnxfold ", Version(), " in ",
          FormatSeconds(report.seconds), "</p></header>\n", Figures(report), Notices(report));
  if (lack.empty()) {
    html +=
        "<section id=\"explorer\"><noscript>The changes and the graphs need "
        "JavaScript.</noscript></section>\n";
  } else {
    html += Notice("warning", "This report lacks the graphs and the list of changes", {std::string(lack)});
  }
  html += Cat("<div class=\"tables\"><div>\n", OpRows(report.ops), "</div><div>\n");
  if (drawing != nullptr) {
    html += PortRows("inputs", "Inputs", drawing->inputs) + PortRows("outputs", "Outputs", drawing->outputs);
    if (!drawing->doc.empty())
      html += Cat("<section class=\"card\"><h2>Doc string</h2><pre>", HtmlText(drawing->doc),
                  "</pre></section>\n");
  }
  html += Cat(lack.empty() ? "" : RuleRows(report.rules), "</div></div>\n");
  if (!lack.empty()) return html + "</article></main></body></html>\n";
  return Cat(html, "<script type=\"application/json\" id=\"recording\">", drawing->json,
             "</script>\n</article></main>\n<script>\n", kReportScript, "</script></body></html>\n");
}

}  // namespace

std::string ToHtml(const Report& report, std::string_view title) { return AsUtf8(HtmlPage(report, title)); }

}  // namespace onnxfold::cli
