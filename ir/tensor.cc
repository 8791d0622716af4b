#include "ir/tensor.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <string_view>

#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"
#include "ir/bit_packing.h"
#include "platform/hints.h"
#include "platform/large_blocks.h"

namespace onnxfold {

class Tensor::Storage {
 public:
  using Handle = std::shared_ptr<const Storage>;

  Storage(DType type, std::span<const int64_t> shape) : dtype(type), dims(shape.begin(), shape.end()) {
    for (const int64_t dim : dims) count *= dim;
  }
  virtual ~Storage() = default;

  // Packed if `packed` is set, and then perhaps unaligned.
  virtual Bytes Acquire(const Handle& self) const = 0;
  virtual const FileRange* Range() const { return nullptr; }
  // The storage that holds the bytes, if this is a view.
  virtual const Handle* Base() const { return nullptr; }

  DType dtype;
  bool packed = false;
  absl::InlinedVector<int64_t, 4> dims;
  int64_t count = 1;
  ReadCost cost;
};

namespace {

using Storage = Tensor::Storage;

// Ranges from this size on leave memory when their reader is done, and are compared by samples.
constexpr int64_t kLargeBytes = 64 << 10;

class InlineStorage final : public Storage {
 public:
  static constexpr size_t kCapacity = 48;

  InlineStorage(DType type, std::span<const int64_t> shape, const void* elements, size_t size)
      : Storage(type, shape), size_(size) {
    if (size > 0) std::memcpy(bytes_.data(), elements, size);
  }
  Bytes Acquire(const Handle& self) const override { return {bytes_.data(), size_, self}; }

 private:
  size_t size_;
  alignas(8) std::array<std::byte, kCapacity> bytes_;
};

class HeapStorage final : public Storage {
 public:
  HeapStorage(DType type, std::span<const int64_t> shape, Bytes bytes, bool is_packed)
      : Storage(type, shape), bytes_(std::move(bytes)) {
    packed = is_packed;
  }
  Bytes Acquire(const Handle& /*self*/) const override { return bytes_; }

 private:
  Bytes bytes_;
};

class MappedStorage final : public Storage {
 public:
  MappedStorage(DType type, std::span<const int64_t> shape, FileRange range)
      : Storage(type, shape), range_(std::move(range)) {
    packed = true;
  }
  Bytes Acquire(const Handle& self) const override {
    const auto* data = reinterpret_cast<const std::byte*>(range_.file->bytes().data()) + range_.offset;
    const auto size = static_cast<size_t>(range_.length);
    if (range_.length < kLargeBytes) return {data, size, self};
    const auto evict = [range = range_](const void* /*data*/) {
      range.file->Evict(range.offset, range.length);
    };
    return {data, size, std::shared_ptr<const void>(data, evict)};
  }
  const FileRange* Range() const override { return &range_; }

 private:
  FileRange range_;
};

class RecipeStorage final : public Storage {
 public:
  RecipeStorage(DType type, std::span<const int64_t> shape, std::function<Bytes()> recipe, ReadCost read_cost)
      : Storage(type, shape), recipe_(std::move(recipe)) {
    cost = read_cost;
    cost.depth = std::max(cost.depth, 1);
  }
  Bytes Acquire(const Handle& /*self*/) const override { return recipe_(); }

 private:
  std::function<Bytes()> recipe_;
};

class ViewStorage final : public Storage {
 public:
  ViewStorage(Handle base, std::span<const int64_t> shape)
      : Storage(base->dtype, shape), base_(std::move(base)) {
    packed = base_->packed;
    cost = base_->cost;
  }
  Bytes Acquire(const Handle& /*self*/) const override { return base_->Acquire(base_); }
  const FileRange* Range() const override { return base_->Range(); }
  const Handle* Base() const override { return &base_; }

 private:
  Handle base_;
};

const Storage::Handle& Root(const Storage::Handle& storage) {
  return storage->Base() != nullptr ? *storage->Base() : storage;
}

Bytes CopyBytes(const void* data, size_t size) {
  Buffer copy(size);
  if (size > 0) std::memcpy(copy.data(), data, size);
  return std::move(copy).Freeze();
}

size_t UnpackedSize(DType type, std::span<const int64_t> dims) {
  size_t size = ElementWidth(type);
  for (const int64_t dim : dims) size *= dim;
  return size;
}

template <typename T>
void Widen(const Bytes& bytes, Ints& out) {
  out.assign(bytes.As<T>().begin(), bytes.As<T>().end());
}

std::shared_ptr<std::byte> AllocateBytes(size_t size) {
  if (size >= kHugePageBytes) return AllocateLargeBlock(size);
  return {static_cast<std::byte*>(operator new(size)), [](std::byte* memory) { operator delete(memory); }};
}

}  // namespace

Buffer::Buffer(size_t size) : memory_(AllocateBytes(size)), size_(size) {}

void Buffer::Prefault() const { PrefaultPages({data(), size_}); }

Bytes Buffer::Freeze() && {
  const std::byte* start = data();
  return {start, size_, std::move(memory_)};
}

Tensor Tensor::Owned(DType type, std::span<const int64_t> dims, Bytes elements) {
  return Tensor(std::make_shared<HeapStorage>(type, dims, std::move(elements), false));
}

Tensor Tensor::Copy(DType type, std::span<const int64_t> dims, const void* elements) {
  const size_t size = UnpackedSize(type, dims);
  if (size > InlineStorage::kCapacity) return Owned(type, dims, CopyBytes(elements, size));
  return Tensor(std::make_shared<InlineStorage>(type, dims, elements, size));
}

Tensor Tensor::Packed(DType type, std::span<const int64_t> dims, Bytes packed) {
  return Tensor(std::make_shared<HeapStorage>(type, dims, std::move(packed), true));
}

Tensor Tensor::Mapped(DType type, std::span<const int64_t> dims, FileRange range) {
  return Tensor(std::make_shared<MappedStorage>(type, dims, std::move(range)));
}

Tensor Tensor::Deferred(DType type, std::span<const int64_t> dims, std::function<Bytes()> recipe,
                        ReadCost cost) {
  return Tensor(std::make_shared<RecipeStorage>(type, dims, std::move(recipe), cost));
}

Tensor Tensor::FromInts(DType type, std::span<const int64_t> dims, std::span<const int64_t> values) {
  if (ElementWidth(type) == sizeof(int64_t)) return Copy(type, dims, values.data());
  const size_t width = ElementWidth(type);
  const int64_t mask = (int64_t{1} << BitWidth(type)) - 1;
  absl::InlinedVector<std::byte, InlineStorage::kCapacity> narrow(values.size() * width);
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t bits = type == DType::kBool ? int64_t{values[i] != 0} : values[i] & mask;
    std::memcpy(&narrow[i * width], &bits, width);
  }
  return Copy(type, dims, narrow.data());
}

Tensor Tensor::Vector(std::span<const int64_t> values) {
  return Copy(DType::kInt64, std::array{static_cast<int64_t>(values.size())}, values.data());
}

DType Tensor::dtype() const { return storage_->dtype; }
std::span<const int64_t> Tensor::dims() const { return storage_->dims; }
int64_t Tensor::count() const { return storage_->count; }
const FileRange* Tensor::range() const { return storage_->Range(); }

int64_t Tensor::file_bytes() const {
  if (dtype() != DType::kString) return TensorBytes(dtype(), dims()).value_or(kInt64Max);
  const Bytes strings = Read();
  int64_t total = 0;
  for (const std::string_view text : strings.As<std::string_view>()) total += std::ssize(text) + 2;
  return total;
}

ReadCost Tensor::cost() const {
  if (storage_->cost.depth > 0) return storage_->cost;
  return {.source_bytes = count() * ElementWidth(dtype())};
}

Bytes Tensor::Read() const {
  Bytes bytes = storage_->Acquire(storage_);
  if (!storage_->packed) return bytes;
  if (BitWidth(dtype()) < 8) return UnpackBits(bytes, BitWidth(dtype()), count());
  const bool aligned = reinterpret_cast<uintptr_t>(bytes.data()) % std::min(ElementWidth(dtype()), 8) == 0;
  return aligned ? bytes : CopyBytes(bytes.data(), bytes.size());
}

Bytes Tensor::ReadPacked() const {
  Bytes bytes = storage_->Acquire(storage_);
  return storage_->packed || BitWidth(dtype()) >= 8 ? bytes : PackBits(bytes, BitWidth(dtype()));
}

Ints Tensor::ReadInts() const {
  const Bytes bytes = Read();
  const int bits = BitWidth(dtype());
  Ints values;
  if (bits == 64) {
    Widen<int64_t>(bytes, values);
    return values;
  }
  if (bits == 32) {
    Widen<uint32_t>(bytes, values);
  } else if (bits == 16) {
    Widen<uint16_t>(bytes, values);
  } else {
    Widen<uint8_t>(bytes, values);
  }
  const int64_t sign = IsSignedInteger(dtype()) ? int64_t{1} << (bits - 1) : 0;
  for (int64_t& value : values) value = dtype() == DType::kBool ? int64_t{value != 0} : (value ^ sign) - sign;
  return values;
}

Tensor Tensor::Reshaped(std::span<const int64_t> dims) const {
  if (std::ranges::equal(dims, this->dims())) return *this;
  return Tensor(std::make_shared<ViewStorage>(Root(storage_), dims));
}

bool Tensor::SharesBytesWith(const Tensor& other) const { return Root(storage_) == Root(other.storage_); }

size_t Tensor::SampleHash() const {
  size_t hash = absl::HashOf(dtype(), storage_->dims);
  if (is_deferred()) return absl::HashOf(hash, Root(storage_).get());
  if (dtype() == DType::kString) {
    const Bytes strings = Read();
    for (const std::string_view text : strings.As<std::string_view>()) hash = absl::HashOf(hash, text);
    return hash;
  }
  const FileRange* mapped = range();
  const bool peek = mapped != nullptr && mapped->length >= kLargeBytes;
  const Bytes bytes = peek ? Bytes() : ReadPacked();
  const size_t size = peek ? mapped->length : bytes.size();
  const auto mix = [&](const std::byte* data, size_t length) {
    hash = absl::HashOf(hash, absl::string_view(reinterpret_cast<const char*>(data), length));
  };
  std::array<std::byte, 256> sample{};
  if (size <= 4 * sample.size()) {
    mix(bytes.data(), size);
    return hash;
  }
  for (const size_t offset : {size / 3, size - sample.size()}) {
    // The writer reports a file that cannot be read.
    if (peek) mapped->file->Read(mapped->offset + static_cast<int64_t>(offset), sample).IgnoreError();
    mix(peek ? sample.data() : bytes.data() + offset, sample.size());
  }
  return hash;
}

bool Tensor::Equals(const Tensor& other) const {
  if (!storage_ || !other.storage_) return storage_ == other.storage_;
  if (dtype() != other.dtype() || storage_->dims != other.storage_->dims) return false;
  if (SharesBytesWith(other)) return true;
  if (is_deferred() || other.is_deferred()) return false;
  const Bytes mine = ReadPacked();
  const Bytes theirs = other.ReadPacked();
  if (dtype() == DType::kString)
    return std::ranges::equal(mine.As<std::string_view>(), theirs.As<std::string_view>());
  return mine.size() == 0 || std::memcmp(mine.data(), theirs.data(), mine.size()) == 0;
}

}  // namespace onnxfold
