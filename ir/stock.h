// Objects of one type that live as long as their owner, side by side, so that a walk over them is quick.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "ir/arena.h"

namespace onnxfold {

// Unlike the arena, which must outlive it, it keeps no record of each object for its destructor.
template <typename T>
class Stock {
 public:
  explicit Stock(Arena& arena) : arena_(arena) {}
  Stock(const Stock&) = delete;
  Stock& operator=(const Stock&) = delete;
  ~Stock() {
    for (size_t i = 0; i < count_; ++i) std::destroy_at(runs_[i / kRun] + i % kRun);
  }

  T* New() {
    if (count_ == runs_.size() * kRun) {
      runs_.push_back(static_cast<T*>(arena_.Allocate(kRun * sizeof(T), alignof(T))));
    }
    T* object = new (runs_.back() + count_ % kRun) T;
    ++count_;
    return object;
  }

 private:
  static constexpr size_t kRun = 16;

  Arena& arena_;
  std::vector<T*> runs_;
  size_t count_ = 0;
};

}  // namespace onnxfold
