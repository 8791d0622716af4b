// How a kernel ends: done, declined or invalid.
#pragma once

#include <string_view>

#include "ir/status_macros.h"

namespace onnxfold {

// Whatever the outcome, the types and shapes that the kernel has set by then are kept.
using Outcome = absl::Status;

// Also the answer when the inputs are not constant, and so only the shape was given.
inline Outcome Done() { return absl::OkStatus(); }

// The node may be fine, but no more can be proven about it. `reason` is shown to users.
inline Outcome Declined(std::string_view reason) {
  return absl::UnavailableError({reason.data(), reason.size()});
}
inline bool IsDeclined(const Outcome& outcome) { return absl::IsUnavailable(outcome); }

// From OpContext::Invalid: running the node fails or is undefined. It stays, with a warning.
inline bool IsInvalid(const Outcome& outcome) { return absl::IsFailedPrecondition(outcome); }

// Any other error ends the run: an attribute of the wrong type, a plugin's callback that failed.
inline bool IsFatal(const Outcome& outcome) {
  return !outcome.ok() && !IsDeclined(outcome) && !IsInvalid(outcome);
}

}  // namespace onnxfold
