#include "proto/write/streamer.h"

#include <algorithm>
#include <future>

#include "proto/errors.h"
#include "proto/limits.h"

namespace onnxfold {
namespace {

// Smaller pieces are gathered, to save system calls.
constexpr int64_t kGatherBytes = 64 << 10;
// Between two reports of progress.
constexpr int64_t kStepBytes = 16 << 20;
// A smaller recipe is not worth a thread.
constexpr int64_t kReadAheadBytes = 1 << 20;

// Computes the next large deferred tensor on another thread, while this one is written.
class ReadAhead {
 public:
  ReadAhead(const std::vector<Encoded::Hole>& holes, bool enabled) : holes_(holes) {
    if (enabled) StartFrom(0);
  }

  Bytes Read(size_t index) {
    if (!pending_.valid() || index != pending_index_) return holes_[index].tensor.ReadPacked();
    Bytes bytes = pending_.get();
    StartFrom(index + 1);
    return bytes;
  }

 private:
  void StartFrom(size_t index) {
    for (pending_index_ = index; pending_index_ < holes_.size(); ++pending_index_) {
      const Tensor& tensor = holes_[pending_index_].tensor;
      if (!tensor.is_deferred() || tensor.file_bytes() < kReadAheadBytes) continue;
      pending_ = std::async([&tensor] { return tensor.ReadPacked(); });
      return;
    }
  }

  const std::vector<Encoded::Hole>& holes_;
  std::future<Bytes> pending_;
  size_t pending_index_ = 0;
};

}  // namespace

absl::Status Streamer::Advance(int64_t bytes) {
  written_ += bytes;
  if (options_.progress && !options_.progress(std::min(written_, total_), total_)) {
    return absl::CancelledError("cancelled");
  }
  return absl::OkStatus();
}

absl::Status Streamer::Flush() {
  if (file_ == nullptr || buffer_.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(file_->Append(buffer_));
  const int64_t size = std::ssize(buffer_);
  buffer_.clear();
  return Advance(size);
}

absl::Status Streamer::Put(std::string_view bytes) {
  if (file_ != nullptr && std::ssize(bytes) < kGatherBytes) {
    buffer_ += bytes;
    return std::ssize(buffer_) < kGatherBytes ? absl::OkStatus() : Flush();
  }
  RETURN_IF_ERROR(Flush());
  for (size_t at = 0; at < bytes.size(); at += kStepBytes) {
    const std::string_view step = bytes.substr(at, kStepBytes);
    if (file_ != nullptr) {
      RETURN_IF_ERROR(file_->Append(step));
    } else {
      buffer_ += step;
    }
    RETURN_IF_ERROR(Advance(std::ssize(step)));
  }
  return absl::OkStatus();
}

absl::Status Streamer::Put(const FileRange& range) {
  if (file_ == nullptr || range.length < kGatherBytes) {
    RETURN_IF_ERROR(Put(range.file->bytes().substr(range.offset, range.length)));
    touched_.insert(range.file.get());
    if ((touched_bytes_ += range.length) < kStepBytes) return absl::OkStatus();
    for (const MappedFile* file : std::exchange(touched_, {})) file->Evict(0, std::ssize(file->bytes()));
    touched_bytes_ = 0;
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(Flush());
  for (int64_t at = 0; at < range.length; at += kStepBytes) {
    const int64_t step = std::min(kStepBytes, range.length - at);
    RETURN_IF_ERROR(file_->Append(*range.file, range.offset + at, step));
    RETURN_IF_ERROR(Advance(step));
  }
  return absl::OkStatus();
}

absl::Status Streamer::Run(const Encoded& encoded) {
  RETURN_IF_ERROR(Advance(0));
  const std::string_view bytes = encoded.bytes;
  ReadAhead reader(encoded.holes, options_.threads > 1);
  size_t done = 0;
  for (size_t i = 0; i < encoded.holes.size(); ++i) {
    const auto& [position, tensor] = encoded.holes[i];
    RETURN_IF_ERROR(Put(bytes.substr(done, position - done)));
    done = position;
    if (const FileRange* range = tensor.range()) {
      RETURN_IF_ERROR(Put(*range));
      continue;
    }
    const Bytes data = reader.Read(i);
    if (std::ssize(data) != tensor.file_bytes()) {
      return absl::InternalError(Cat("a computed tensor has ", data.size(), " bytes, but ", tensor.dtype(),
                                     tensor.dims(), " needs ", tensor.file_bytes()));
    }
    RETURN_IF_ERROR(Put({data.As<char>().data(), data.size()}));
  }
  RETURN_IF_ERROR(Put(bytes.substr(done)));
  return Flush();
}

absl::Status Streamer::Write(const Encoded& encoded, TemporaryFile& file) {
  file_ = &file;
  buffer_.reserve(2 * kGatherBytes);
  return Run(encoded);
}

absl::StatusOr<std::string> Streamer::ToBytes(const Encoded& encoded) {
  file_ = nullptr;
  buffer_.reserve(encoded.size());
  RETURN_IF_ERROR(Run(encoded));
  return std::exchange(buffer_, {});
}

absl::StatusOr<std::string> Flatten(const Encoded& encoded, const SaveOptions& options) {
  if (encoded.size() > kMaxMessageBytes) {
    return BadModel(
        "the model takes ", encoded.size(),
        " bytes, which is too large for one protobuf message; save it to a file, with external data");
  }
  return Streamer(options, encoded.size()).ToBytes(encoded);
}

}  // namespace onnxfold
