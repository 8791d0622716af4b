// Draws that are the same on every system, which the standard distributions are not.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace onnxfold::patterns {

class Random {
 public:
  size_t Below(size_t count) { return static_cast<size_t>(engine_() % count); }
  int64_t Between(int64_t least, int64_t greatest) {
    return least + static_cast<int64_t>(Below(greatest - least + 1));
  }
  bool OneIn(size_t count) { return Below(count) == 0; }
  double Fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  template <typename List>
  auto Among(const List& list) {
    return std::data(list)[Below(std::size(list))];
  }
  template <typename T>
  T Among(std::initializer_list<T> list) {
    return list.begin()[Below(list.size())];
  }

 private:
  std::mt19937_64 engine_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): a verdict has to be repeatable.
};

}  // namespace onnxfold::patterns
