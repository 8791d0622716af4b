// A list as an argument: braces, or any container.
#pragma once

#include <concepts>
#include <initializer_list>
#include <span>

namespace onnxfold {

template <typename T>
struct ListOf : std::span<const T> {
  ListOf() = default;
  ListOf(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
  template <std::convertible_to<std::span<const T>> Container>
  ListOf(const Container& items) : std::span<const T>(items) {}  // NOLINT(google-explicit-constructor)
};

}  // namespace onnxfold
