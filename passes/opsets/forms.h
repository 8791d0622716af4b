// Ways of using an op that some tool gets wrong. --lower names them, and they are spelled in another way.
#pragma once

#include <span>
#include <string_view>

#include "passes/opsets/speller.h"

namespace onnxfold::opsets {

struct OpForm {
  std::string_view name;
  bool (*is_form_of)(const Node& node);  // The node is checked.
  absl::Status (*spell)(Speller& s, Node& node);
};

std::span<const OpForm> OpForms();

}  // namespace onnxfold::opsets
