// Why a node is invalid: the node, its operands and the rule that it breaks.
#pragma once

#include <string>
#include <vector>

namespace onnxfold {

struct Diagnostic {
  // As in {"source shape", "[2,3]"}.
  struct Field {
    std::string label;
    std::string text;
  };

  std::string node;  // Its name, or that of its first output.
  std::string op;
  std::string
      check;  // Which check failed, where an op has several: "source shape", "coordinate", "slice shape".
  std::string rule;
  std::vector<Field> operands;
};

// One line, with the model's names as they are: whoever shows it escapes it.
std::string ToString(const Diagnostic& diagnostic);

}  // namespace onnxfold
