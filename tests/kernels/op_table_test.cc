// Keeps the table in docs/ops.md equal to the registry.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <tuple>

#include "ir/text.h"
#include "kernels/op/registry.h"

namespace onnxfold {
namespace {

std::string_view HowItFolds(const OpDef& op) {
  if (op.Has(kRandom)) return "never";
  if (op.Has(kShapeOnly)) return op.domain.empty() ? "by function body" : "no";
  return op.Has(kRounds) ? "yes, rounded" : "yes";
}

std::string TableOfOps() {
  Registry registry;
  RegisterBuiltinOps(registry);
  std::map<std::tuple<std::string_view, std::string_view, int64_t>, const OpDef*> sorted;
  for (const OpDef& op : registry.all()) sorted[{op.domain, op.name, op.since}] = &op;
  std::string table = "| op | opsets | shape | constant | symbolic |\n|---|---|---|---|---|\n";
  for (const auto& [key, op] : sorted) {
    const std::string opsets = op->until < kNewestOpset ? Cat(op->since, " to ", op->until)
                               : op->since > 1          ? Cat("from ", op->since)
                                                        : "all";
    table += Cat("| ", op->domain, op->domain.empty() ? "" : ".", op->name, " | ", opsets, " | yes | ",
                 HowItFolds(*op), " | ", op->Has(kSymbolic) ? "yes" : "no", " |\n");
  }
  return table;
}

TEST(OpTable, EndsTheManual) {
  constexpr const char* kPath = "docs/ops.md";
  std::ostringstream file;
  file << std::ifstream(kPath).rdbuf();
  const std::string manual = file.str();
  const size_t start = manual.find("| op | opsets |");
  ASSERT_NE(start, std::string::npos);
  if (std::getenv("ONNXFOLD_UPDATE_DOCS") != nullptr) {
    std::ofstream(kPath) << manual.substr(0, start) << TableOfOps();
    return;
  }
  EXPECT_EQ(manual.substr(start), TableOfOps())
      << "Run this test with ONNXFOLD_UPDATE_DOCS=1 to rewrite the table.";
}

}  // namespace
}  // namespace onnxfold
