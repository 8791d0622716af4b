#include "plugin/cli/text_table.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "plugin/cli/escape.h"

namespace onnxfold::cli {
namespace {

// So that one long name does not pad every row.
constexpr size_t kWidestColumn = 60;

size_t CellWidth(const std::string& cell) {
  return std::count_if(cell.begin(), cell.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

void TextTable::Add(std::vector<std::string> cells, Style style) {
  widths_.resize(std::max(widths_.size(), cells.size()));
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = EscapeForTerminal(cells[i]);
    widths_[i] = std::max(widths_[i], std::min(CellWidth(cells[i]), kWidestColumn));
  }
  rows_.emplace_back(std::move(cells), style);
}

std::string TextTable::Render(bool colour) const {
  std::string text;
  for (const auto& [cells, style] : rows_) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string gap(widths_[i] - std::min(widths_[i], CellWidth(cells[i])), ' ');
      line += (i > 0 ? "  " : "") + (i < left_columns_ ? cells[i] + gap : gap + cells[i]);
    }
    absl::StripTrailingAsciiWhitespace(&line);
    if (colour && style != Style::kPlain)
      line = absl::StrFormat("\x1b[%dm%s\x1b[0m", static_cast<int>(style), line);
    text += line + "\n";
  }
  return text;
}

}  // namespace onnxfold::cli
