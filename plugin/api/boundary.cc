#include "plugin/api/boundary.h"

#include "ir/text.h"

namespace onnxfold {
namespace {

Error ErrorOfKind(Error::Kind kind, const absl::Status& status, std::string_view file) {
  const std::string message(status.message());
  return {kind, message.find(file) == std::string::npos ? Cat(file, ": ", message) : message};
}

}  // namespace

Error FileError(const absl::Status& status, std::string_view file) {
  switch (status.code()) {
    case absl::StatusCode::kCancelled:
      return ErrorOfKind(Error::Kind::kCancelled, status, file);
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kUnimplemented:
      return ErrorOfKind(Error::Kind::kBadInput, status, file);
    case absl::StatusCode::kInternal:
      return ErrorOfKind(Error::Kind::kInternal, status, file);
    default:
      return ErrorOfKind(Error::Kind::kIo, status, file);
  }
}

Error RunError(const absl::Status& status, std::string_view file) {
  switch (status.code()) {
    case absl::StatusCode::kCancelled:
      return ErrorOfKind(Error::Kind::kCancelled, status, file);
    case absl::StatusCode::kFailedPrecondition:
      return ErrorOfKind(Error::Kind::kUnmet, status, file);
    case absl::StatusCode::kAborted:
      return ErrorOfKind(Error::Kind::kPlugin, status, file);
    case absl::StatusCode::kInternal:
      return ErrorOfKind(Error::Kind::kInternal, status, file);
    default:
      return ErrorOfKind(Error::Kind::kBadInput, status, file);
  }
}

}  // namespace onnxfold
