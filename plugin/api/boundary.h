// Turns the library's statuses and exceptions into the API's errors.
#pragma once

#include <exception>
#include <new>
#include <string_view>

#include "absl/status/status.h"
#include "onnxfold/result.h"

namespace onnxfold {

// Each of these reads a status code as that phase means it, and puts `file` before a message without it.
Error FileError(const absl::Status& status, std::string_view file = {});
Error RunError(const absl::Status& status, std::string_view file = {});

// Every function of the API runs its work through this.
template <typename Work>
auto WithoutExceptions(const Work& work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return Error{Error::Kind::kOutOfMemory, "out of memory"};
  } catch (const std::exception& exception) {
    return Error{Error::Kind::kInternal, exception.what()};
  } catch (...) {
    return Error{Error::Kind::kInternal, "unknown exception"};
  }
}

}  // namespace onnxfold
