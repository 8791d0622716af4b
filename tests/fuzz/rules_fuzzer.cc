// Feeds arbitrary text to the reader of rule files. What it accepts is applied to a model, and checked
// briefly.
#include "passes/patterns/check/checker.h"
#include "plugin/rules/rule_set.h"
#include "proto/form.h"
#include "tests/fuzz/fuzz_checks.h"

namespace {

constexpr std::string_view kModel = R"(<ir_version: 8, opset_import: ["" : 18]>
main (float[n,4] x, bool[4] c) => (float[n,4] y, float[n,2] z) <float one = {1}, int64[1] axes = {1}> {
  a = Neg(x)  b = Add(a, x)  s = Sigmoid(b)  m = Mul(b, s)  r = ReduceMax(m, axes)  d = Sub(m, r)
  q = Div(one, d)  y = Where(c, q, x)  u, v = Split<axis = 1, num_outputs = 2>(x)  z = Mul(u, v)
})";

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace onnxfold;
  RuleSet rules;
  if (const absl::Status read = rules.AddText(AsText(data, size), "fuzzed"); !read.ok()) {
    Require(absl::IsInvalidArgument(read), "a faulty file is bad input", read.ToString());
    return 0;
  }
  static const std::string model = TextToBinary(kModel, FileForm::kOnnxText).value();
  Options options = OptionsFromBits(size);
  options.rule_texts = {std::string(AsText(data, size))};
  CheckSimplifies(model, options);

  Registry ops;
  RegisterBuiltinOps(ops);
  patterns::CheckForm(rules.forms().front(), {.ops = ops, .instances = 16});
  return 0;
}
