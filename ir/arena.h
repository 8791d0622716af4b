// Memory that lives as long as its owner and is never moved.
#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "ir/tensor.h"

namespace onnxfold {

class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    for (const auto& [object, destroy] : destructors_) destroy(object);
  }

  template <typename T, typename... Args>
  T* New(Args&&... args) {
    T* object = new (Allocate(sizeof(T), alignof(T))) T(std::forward<Args>(args)...);
    if constexpr (!std::is_trivially_destructible_v<T>) {
      destructors_.emplace_back(object, [](void* address) { static_cast<T*>(address)->~T(); });
    }
    return object;
  }

  template <typename T>
  std::span<const T> SaveArray(std::span<const T> items) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (items.empty()) return {};
    T* copy = static_cast<T*>(Allocate(items.size_bytes(), alignof(T)));
    std::uninitialized_copy(items.begin(), items.end(), copy);
    return {copy, items.size()};
  }

  std::string_view Save(std::string_view text) { return {SaveArray<char>(text).data(), text.size()}; }

  void* Allocate(size_t size, size_t alignment) {
    if (std::align(alignment, size, next_, room_) == nullptr) AddBlock(size);
    room_ -= size;
    return std::exchange(next_, static_cast<std::byte*>(next_) + size);
  }

 private:
  void AddBlock(size_t least);

  std::vector<Buffer> blocks_;
  void* next_ = nullptr;
  size_t room_ = 0;
  std::vector<std::pair<void*, void (*)(void*)>> destructors_;
};

}  // namespace onnxfold
