// Times the kernels that weights pass through, on 16 M elements, beside memcpy. Each case's argument is
// its number of threads. Results are read one after another, as the writer does.
#include <benchmark/benchmark.h>

#include <cstring>
#include <random>
#include <thread>
#include <vector>

#include "kernels/evaluation/evaluator.h"
#include "kernels/formats/convert.h"
#include "platform/large_blocks.h"

namespace onnxfold {
namespace {

constexpr int64_t kSide = 4096;

struct Operand {
  DType type;
  Ints shape;
};

struct KernelCase {
  const char* name;
  std::string_view op;
  std::vector<Operand> operands;
  std::vector<Attribute> attributes;
};

Tensor RandomTensor(const Operand& operand) {
  std::minstd_rand random;
  std::uniform_real_distribution<float> distribution(1, 9);
  std::vector<float> values(*ElementCount(operand.shape));
  for (float& value : values) value = distribution(random);
  Buffer buffer(values.size() * ElementWidth(operand.type));
  ConvertElements(DType::kFloat, values.data(), operand.type, buffer.data(), std::ssize(values));
  return Tensor::Owned(operand.type, operand.shape, std::move(buffer).Freeze());
}

void TimeKernel(benchmark::State& state, const KernelCase& test) {
  Model model;
  Registry registry;
  RegisterBuiltinOps(registry);
  const FoldOptions options{.max_growth = FoldOptions::kUnlimited,
                            .fold_dequantize = true,
                            .threads = static_cast<int>(state.range(0))};
  std::vector<Tensor> inputs;
  for (const Operand& operand : test.operands) inputs.push_back(RandomTensor(operand));
  const Tensor recipe =
      Evaluator(model, registry, nullptr, options).Compute(test.op, inputs, test.attributes);
  if (!recipe || !recipe.is_deferred())
    return state.SkipWithError("the result is not computed when it is read");
  const LargeBlockReuse reuse;
  for ([[maybe_unused]] auto round : state) benchmark::DoNotOptimize(recipe.Read().data());
}

void TimeMemcpy(benchmark::State& state) {
  const Bytes source = RandomTensor({DType::kFloat, {kSide, kSide}}).Read();
  std::vector<std::byte> target(source.size());
  for ([[maybe_unused]] auto round : state) {
    std::memcpy(target.data(), source.data(), source.size());
    benchmark::DoNotOptimize(target.data());
    benchmark::ClobberMemory();
  }
}

Attribute IntAttribute(std::string_view name, auto value) {
  return {.name = name, .type = AttributeType::kInt, .i = static_cast<int64_t>(value)};
}

// compare.py has a model for each name.
std::vector<KernelCase> KernelCases() {
  using enum DType;
  const Ints square{kSide, kSide};
  const Operand matrix{kFloat, square};
  return {
      {"transpose", "Transpose", {matrix}},
      {"transpose_float16", "Transpose", {{kFloat16, square}}},
      {"cast_to_float16", "Cast", {matrix}, {IntAttribute("to", kFloat16)}},
      {"cast_from_float16", "Cast", {{kFloat16, square}}, {IntAttribute("to", kFloat)}},
      {"cast_to_bfloat16", "Cast", {matrix}, {IntAttribute("to", kBfloat16)}},
      {"cast_from_bfloat16", "Cast", {{kBfloat16, square}}, {IntAttribute("to", kFloat)}},
      {"neg", "Neg", {matrix}},
      {"sqrt", "Sqrt", {matrix}},
      {"exp", "Exp", {matrix}},
      {"add", "Add", {matrix, matrix}},
      {"add_float16", "Add", {{kFloat16, square}, {kFloat16, square}}},
      {"add_row", "Add", {matrix, {kFloat, {kSide}}}},
      {"mul_column", "Mul", {matrix, {kFloat, {kSide, 1}}}},
      {"div_scalar", "Div", {matrix, {kFloat, {}}}},
      {"dequantize_rows",
       "DequantizeLinear",
       {{kInt8, square}, {kFloat, {kSide}}, {kInt8, {kSide}}},
       {IntAttribute("axis", 0)}},
      {"dequantize_blocks",
       "DequantizeLinear",
       {{kInt8, square}, {kFloat, {kSide, kSide / 32}}},
       {IntAttribute("block_size", 32)}},
      {"matmul_depth_16", "MatMul", {{kFloat, {kSide, 16}}, {kFloat, {16, kSide}}}},
      {"matmul", "MatMul", {matrix, matrix}},
  };
}

}  // namespace
}  // namespace onnxfold

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::SetDefaultTimeUnit(benchmark::kMillisecond);
  benchmark::RegisterBenchmark("memcpy", onnxfold::TimeMemcpy)->Arg(1)->UseRealTime();
  const int64_t cores = std::thread::hardware_concurrency();
  for (const onnxfold::KernelCase& test : onnxfold::KernelCases()) {
    auto* timed = benchmark::RegisterBenchmark(test.name, onnxfold::TimeKernel, test)->Arg(1)->UseRealTime();
    if (cores > 1) timed->Arg(cores);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
