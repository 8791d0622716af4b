// What the Python package can ask of the library. Each call takes texts and gives texts, so that one C
// function carries them all. The other side is onnxfold/_native.py.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxfold/onnxfold.h"
#include "plugin/options/option_set.h"

namespace onnxfold::python {

// One run, from its options to its report.
struct Session {
  OptionSet stated;
  Options options;
  std::optional<Simplified> model;
  // False once Python has an exception to raise, such as KeyboardInterrupt.
  std::function<bool()> keep_going;
};

using Arguments = std::span<const std::string_view>;
using Texts = std::vector<std::string>;

Result<Texts> Call(std::string_view name, Session& session, Arguments arguments);

}  // namespace onnxfold::python
