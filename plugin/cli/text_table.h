// Columns of text for a terminal. Each cell is escaped.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace onnxfold::cli {

class TextTable {
 public:
  enum class Style { kPlain = 0, kBold = 1, kGreen = 32, kYellow = 33 };

  // So many columns are aligned to the left, and the rest to the right.
  explicit TextTable(size_t left_columns = 1) : left_columns_(left_columns) {}

  void Add(std::vector<std::string> cells, Style style = Style::kPlain);
  std::string Render(bool colour = false) const;

 private:
  size_t left_columns_;
  std::vector<std::pair<std::vector<std::string>, Style>> rows_;
  std::vector<size_t> widths_;
};

}  // namespace onnxfold::cli
