// Vector code must give the bytes that portable code does, on any number of threads.
#include <gtest/gtest.h>

#include <atomic>
#include <bit>
#include <new>
#include <numeric>
#include <random>
#include <vector>

#include "kernels/cpu/parallel.h"
#include "kernels/formats/convert.h"
#include "kernels/movement/transpose_matrix.h"
#include "kernels/numeric/matrix/product.h"

namespace onnxfold {
namespace {

std::vector<Isa> AvailableIsas() {
  std::vector<Isa> all = {Isa::kPortable, Isa::kNeon, Isa::kAvx2, Isa::kAvx512};
  std::erase_if(all, [](Isa isa) { return isa > BestIsa(); });
  return all;
}

template <typename To, typename From>
std::vector<To> Converted(DType from, const std::vector<From>& source, DType to, Isa isa) {
  std::vector<To> target(source.size());
  EXPECT_TRUE(ConvertElements(from, source.data(), to, target.data(), std::ssize(source), {.isa = isa}));
  return target;
}

TEST(InstructionSets, WidenEveryWordAlike) {
  std::vector<uint16_t> codes(1 << 16);
  std::iota(codes.begin(), codes.end(), 0);
  for (const DType type : {DType::kFloat16, DType::kBfloat16}) {
    const auto portable = Converted<uint32_t>(type, codes, DType::kFloat, Isa::kPortable);
    EXPECT_EQ(portable[type == DType::kFloat16 ? 0x3C00 : 0x3F80], std::bit_cast<uint32_t>(1.0F));
    for (const Isa isa : AvailableIsas())
      EXPECT_EQ(Converted<uint32_t>(type, codes, DType::kFloat, isa), portable);
  }
}

TEST(InstructionSets, NarrowEveryTieAndNanAlike) {
  // All signs, exponents and leading bits, with tails at and around a tie.
  std::vector<uint32_t> floats;
  for (uint32_t head = 0; head < 1U << 20; ++head) {
    for (const uint32_t tail : {0U, 1U, 0xFFFU}) floats.push_back(head << 12 | tail);
  }
  for (const DType type : {DType::kFloat16, DType::kBfloat16}) {
    const auto portable = Converted<uint16_t>(DType::kFloat, floats, type, Isa::kPortable);
    EXPECT_EQ(Converted<uint16_t>(DType::kFloat, floats, type, BestIsa()), portable);
  }
}

TEST(InstructionSets, TransposeElementsOfEveryWidth) {
  constexpr int64_t kRows = 291;
  constexpr int64_t kColumns = 333;
  for (const int64_t width : {1, 2, 4, 8, 16}) {
    std::vector<std::byte> source(kRows * kColumns * width);
    std::minstd_rand random;
    for (std::byte& byte : source) byte = static_cast<std::byte>(random());
    std::vector<std::byte> wanted(source.size());
    for (int64_t i = 0; i < kRows * kColumns; ++i) {
      std::copy_n(&source[i * width], width, &wanted[(i % kColumns * kRows + i / kColumns) * width]);
    }
    for (const Isa isa : AvailableIsas()) {
      std::vector<std::byte> target(source.size());
      movement::TransposeMatrix(
          {source.data(), kColumns * width, target.data(), kRows * width, kRows, kColumns}, width, isa);
      EXPECT_TRUE(target == wanted) << "width " << width;
    }
  }
}

TEST(InstructionSets, MultiplyMatricesAlike) {
  constexpr numeric::ProductSize kSize{.rows = 13, .depth = 300, .columns = 600};
  std::minstd_rand random;
  std::normal_distribution<float> distribution;
  std::vector<float> a(kSize.rows * kSize.depth);
  std::vector<float> b(kSize.depth * kSize.columns);
  for (float& value : a) value = distribution(random);
  for (float& value : b) value = distribution(random);
  const auto multiply = [&](Isa isa) {
    std::vector<float> product(kSize.rows * kSize.columns);
    numeric::MultiplyMatrices<float>({a.data(), kSize.depth, 1}, {b.data(), 1, kSize.depth}, kSize,
                                     product.data(), 1, isa);
    return product;
  };
  const std::vector<float> portable = multiply(Isa::kPortable);
  EXPECT_NEAR(portable.back(), std::inner_product(a.end() - kSize.depth, a.end(), b.end() - kSize.depth, 0.0),
              1e-4);
  for (const Isa isa : AvailableIsas()) EXPECT_EQ(multiply(isa), portable);
}

TEST(ParallelLoops, VisitEachIndexOnce) {
  for (const int threads : {0, 1, 2, 7}) {
    for (const int64_t count : {0, 1, 9, 10, 1003}) {
      std::vector<std::atomic<int>> visits(count);
      ParallelFor(threads, count, 5, [&](int64_t begin, int64_t end) {
        EXPECT_EQ(begin % 5, 0);
        for (int64_t i = begin; i < end; ++i) ++visits[i];
      });
      for (const std::atomic<int>& visit : visits) EXPECT_EQ(visit, 1);
    }
  }
}

TEST(ParallelLoops, PassAnExceptionToTheCaller) {
  const auto fail = [](int64_t /*begin*/, int64_t /*end*/) { throw std::bad_alloc(); };
  EXPECT_THROW(ParallelFor(3, 100, 1, fail), std::bad_alloc);
}

}  // namespace
}  // namespace onnxfold
