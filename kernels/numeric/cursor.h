// Reads and writes a walk's elements one at a time, as T.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/formats/convert.h"
#include "kernels/numeric/walk.h"

namespace onnxfold::numeric {

template <typename T>
class Reader {
 public:
  Reader(const Source& source, int64_t start) : source_(source), position_(start) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  T Next() {
    if (next_ == end_) Refill();
    return *next_++;
  }

 private:
  void Refill() {
    const int64_t count = std::min(kBlock, source_.walk.count() - position_);
    next_ = static_cast<const T*>(Load(source_, position_, count, kDTypeOf<T>, scratch_));
    end_ = next_ + count;
    position_ += count;
  }

  Scratch scratch_;
  const Source& source_;
  int64_t position_;
  const T* next_ = nullptr;
  const T* end_ = nullptr;
};

template <typename T>
class Writer {
 public:
  Writer(const Sink& sink, int64_t start) : sink_(sink), position_(start) {}

  void Put(T value) {
    reinterpret_cast<T*>(scratch_.converted.data())[count_++] = value;
    if (count_ == kBlock) Flush();
  }
  // Must follow the last Put. False if a float so far did not fit an integer type.
  bool Flush() {
    if (count_ > 0)
      all_fit_ &= Store(sink_, position_, count_, kDTypeOf<T>, scratch_.converted.data(), scratch_);
    position_ += count_;
    count_ = 0;
    return all_fit_;
  }

 private:
  Scratch scratch_;
  const Sink& sink_;
  int64_t position_;
  int64_t count_ = 0;
  bool all_fit_ = true;
};

}  // namespace onnxfold::numeric
