// Feeds arbitrary text to the flags that are parsed against a model, one on each line: s for --input-shape,
// d --dim, a --assume, v --input-value, r --rename, i --inputs and b --dynamic-batch. "!" is --distinct-dims.
#include <sstream>

#include "absl/strings/match.h"
#include "proto/form.h"
#include "tests/fuzz/fuzz_checks.h"

namespace {

constexpr std::string_view kModel = R"(<ir_version: 8, opset_import: ["": 17]>
  g (float[batch,seq,8] x, float[batch,past,8] "kv:0", float[?,?] free) => (float[?,?,?] y, int64 n, float[?] z)
  <int64[1] start = {0}, int64[1] end = {512}, int64[1] axis = {1}, int64[1] flat = {-1}, int64 step = {32}> {
    all = Concat<axis = 1>("kv:0", x)  cut = Slice(all, start, end, axis)  shape = Shape(cut)
    y = Reshape(all, shape)  size = Size(all)  n = Mod(size, step)  z = Reshape(free, flat) })";

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::string model = onnxfold::TextToBinary(kModel, onnxfold::FileForm::kOnnxText).value();
  onnxfold::Options options = onnxfold::OptionsFromBits(0);
  options.memory = true;
  options.inspect = true;
  std::istringstream lines{std::string(onnxfold::AsText(data, size))};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('s')) options.input_shapes.push_back(line.substr(1));
    if (line.starts_with('d')) options.dims.push_back(line.substr(1));
    if (line.starts_with('a')) options.assumptions.push_back(line.substr(1));
    // The files of this machine are no input of the fuzzer's.
    if (line.starts_with('v') && !absl::EndsWithIgnoreCase(line, ".npy"))
      options.input_values.push_back(line.substr(1));
    if (line.starts_with('r')) options.rename.push_back(line.substr(1));
    if (line.starts_with('i')) options.inputs.push_back(line.substr(1));
    if (line.starts_with('b')) options.dynamic_batch = line.substr(1);
    if (line == "!") options.distinct_dims = true;
  }
  onnxfold::CheckSimplifies(model, options);
  return 0;
}
