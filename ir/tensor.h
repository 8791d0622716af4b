// Constant tensors: shared, immutable views of bytes that are mapped, owned or computed on demand.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "ir/dtype.h"
#include "ir/size.h"
#include "platform/mapped_file.h"

namespace onnxfold {

// Acquired bytes. They stay valid until the last copy of this object is gone.
class Bytes {
 public:
  Bytes() = default;
  Bytes(const std::byte* data, size_t size, std::shared_ptr<const void> owner)
      : data_(data), size_(size), owner_(std::move(owner)) {}

  const std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  template <typename T>
  std::span<const T> As() const {
    return {reinterpret_cast<const T*>(data_), size_ / sizeof(T)};
  }

 private:
  const std::byte* data_ = nullptr;
  size_t size_ = 0;
  std::shared_ptr<const void> owner_;
};

// Uninitialised memory, aligned for any element type, to be filled and then frozen.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size);

  explicit operator bool() const { return memory_ != nullptr; }
  std::byte* data() const { return memory_.get(); }
  size_t size() const { return size_; }
  template <typename T>
  std::span<T> As() const {
    return {reinterpret_cast<T*>(data()), size_ / sizeof(T)};
  }
  // Makes the pages resident at once, which is cheaper than touching each.
  void Prefault() const;
  Bytes Freeze() &&;

 private:
  std::shared_ptr<std::byte> memory_;
  size_t size_ = 0;
};

struct FileRange {
  std::shared_ptr<const MappedFile> file;
  int64_t offset = 0;
  int64_t length = 0;
};

// What one read of a tensor takes.
struct ReadCost {
  int64_t work = 0;          // Scalar operations, over the whole chain of recipes.
  int64_t source_bytes = 0;  // Of the mapped and owned tensors that it is made from.
  int depth = 0;             // Recipes that are nested.
};

// The factories take shapes and sizes that the caller has checked. String elements point into
// storage that the model keeps alive.
class Tensor {
 public:
  Tensor() = default;

  // From elements laid out as ElementWidth describes.
  static Tensor Owned(DType type, std::span<const int64_t> dims, Bytes elements);
  static Tensor Copy(DType type, std::span<const int64_t> dims, const void* elements);
  // From bytes laid out as in a file: sub-byte elements packed, at any alignment.
  static Tensor Packed(DType type, std::span<const int64_t> dims, Bytes packed);
  static Tensor Mapped(DType type, std::span<const int64_t> dims, FileRange range);
  // `recipe` runs at each read, on any thread, and cannot fail.
  static Tensor Deferred(DType type, std::span<const int64_t> dims, std::function<Bytes()> recipe,
                         ReadCost cost);
  // For integer types and bool. Values wrap to the type.
  static Tensor FromInts(DType type, std::span<const int64_t> dims, std::span<const int64_t> values);
  static Tensor Vector(std::span<const int64_t> values);

  explicit operator bool() const { return storage_ != nullptr; }
  DType dtype() const;
  std::span<const int64_t> dims() const;
  int64_t count() const;
  // Its size in a file. Strings count their real length.
  int64_t file_bytes() const;
  ReadCost cost() const;
  bool is_deferred() const { return cost().depth > 0; }
  // Where the bytes lie in a file, or null.
  const FileRange* range() const;

  // Aligned elements as ElementWidth describes.
  Bytes Read() const;
  // The bytes of `raw_data`. Not for strings.
  Bytes ReadPacked() const;
  // The elements of an integer or bool tensor. A uint64 past INT64_MAX wraps.
  Ints ReadInts() const;

  // The same bytes under another shape with as many elements.
  Tensor Reshaped(std::span<const int64_t> dims) const;
  bool SharesBytesWith(const Tensor& other) const;

  // Equal for equal tensors that are not deferred. Of a large one it reads only a few samples.
  size_t SampleHash() const;
  // The same type, shape and bits. Deferred tensors equal only views of themselves.
  bool Equals(const Tensor& other) const;

  class Storage;

 private:
  explicit Tensor(std::shared_ptr<const Storage> storage) : storage_(std::move(storage)) {}

  std::shared_ptr<const Storage> storage_;
};

}  // namespace onnxfold
