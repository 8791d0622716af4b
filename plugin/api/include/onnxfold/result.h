// How a call of the API ends. No function of the library throws.
#pragma once

#include <string>
#include <utility>
#include <variant>

#ifdef _WIN32
#define ONNXFOLD_API
#define ONNXFOLD_HIDDEN
#else
#define ONNXFOLD_API __attribute__((visibility("default")))
#define ONNXFOLD_HIDDEN __attribute__((visibility("hidden")))
#endif

namespace onnxfold {
inline namespace api {

struct Error {
  enum class Kind {
    kBadInput,   // The model, an option or the order of calls is wrong.
    kIo,         // A file could not be read or written.
    kPlugin,     // A plugin could not be loaded, failed, or made an invalid edit.
    kStrict,     // Options::strict is set and a node is invalid, or one of Options::avoid_ops remains.
    kCancelled,  // Options::progress returned false.
    kOutOfMemory,
    kInternal,  // A fault of the library, or an exception from a caller's callback.
    kUnmet,     // The result would not meet a condition, such as Options::require_static.
  };

  Kind kind = Kind::kInternal;
  std::string message;  // It holds the model's names as they are: escape it before showing it.
};

// A value or an error. Ask ok() before reading either.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}      // NOLINT(google-explicit-constructor)
  Result(Error error) : state_(std::move(error)) {}  // NOLINT(google-explicit-constructor)

  bool ok() const { return state_.index() == 0; }
  const Error& error() const { return *std::get_if<1>(&state_); }
  T* operator->() { return std::get_if<0>(&state_); }
  const T* operator->() const { return std::get_if<0>(&state_); }
  T& operator*() & { return *operator->(); }
  const T& operator*() const& { return *operator->(); }
  T operator*() && { return std::move(*operator->()); }

 private:
  std::variant<T, Error> state_;
};

// Success or an error.
using Status = Result<std::monostate>;

}  // namespace api
}  // namespace onnxfold
