#include <array>
#include <limits>

#include "passes/patterns/rule_files.h"

namespace onnxfold::patterns {
namespace tables {

using enum AttributeType;
using enum TermKind;
using std::literals::operator""sv;

[[maybe_unused]] constexpr float kInfinity = std::numeric_limits<float>::infinity();

// CMake lists the tables of passes/rules/files/ here, and defines kFiles.
#include "rule_tables.inc"

}  // namespace tables

std::span<const Forms> BuiltInFiles() { return tables::kFiles; }

}  // namespace onnxfold::patterns
