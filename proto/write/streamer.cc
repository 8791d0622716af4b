#include "proto/write/streamer.h"

#include <algorithm>
#include <cstring>
#include <future>

#include "platform/large_blocks.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace onnxfold {
namespace {

// Files are written in whole blocks of this size, which stay in the processor's cache and let the system
// use large pages. That is faster than copy_file_range, above all between offsets that are not aligned.
constexpr int64_t kBlockBytes = 512 << 10;
// Smaller ranges are read through the mapping, to save system calls.
constexpr int64_t kSmallRangeBytes = 16 << 10;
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

absl::Status Streamer::Emit(std::string_view bytes) {
  if (file_ != nullptr) {
    RETURN_IF_ERROR(file_->Append(bytes));
  } else {
    result_ += bytes;
  }
  return Advance(std::ssize(bytes));
}

absl::Status Streamer::Flush() { return Emit({block_.As<char>().data(), std::exchange(filled_, 0)}); }

std::span<std::byte> Streamer::Room(size_t most) const {
  return {block_.data() + filled_, std::min(most, block_.size() - filled_)};
}

absl::Status Streamer::Filled(size_t bytes) {
  filled_ += bytes;
  return filled_ == block_.size() ? Flush() : absl::OkStatus();
}

absl::Status Streamer::Put(std::string_view bytes) {
  while (!bytes.empty()) {
    size_t step = filled_ == 0 ? std::min<size_t>(bytes.size() / kBlockBytes * kBlockBytes, kStepBytes) : 0;
    if (step > 0) {
      RETURN_IF_ERROR(Emit(bytes.substr(0, step)));
    } else {
      const std::span<std::byte> room = Room(bytes.size());
      step = room.size();
      std::memcpy(room.data(), bytes.data(), step);
      RETURN_IF_ERROR(Filled(step));
    }
    bytes.remove_prefix(step);
  }
  return absl::OkStatus();
}

absl::Status Streamer::Put(const FileRange& range) {
  if (range.length < kSmallRangeBytes) {
    RETURN_IF_ERROR(Put(range.file->bytes().substr(range.offset, range.length)));
    // Each read may map a large page around it.
    const int64_t moved = std::abs(range.offset - std::exchange(touched_[range.file.get()], range.offset));
    if ((touched_bytes_ += std::max(range.length, moved)) < kStepBytes) return absl::OkStatus();
    for (auto& [file, offset] : touched_) file->Evict(0, std::ssize(file->bytes()));
    touched_ = {{range.file.get(), range.offset}};
    touched_bytes_ = 0;
    return absl::OkStatus();
  }
  for (int64_t at = 0; at < range.length;) {
    const std::span<std::byte> room = Room(range.length - at);
    RETURN_IF_ERROR(range.file->Read(range.offset + at, room));
    at += std::ssize(room);
    RETURN_IF_ERROR(Filled(room.size()));
  }
  return absl::OkStatus();
}

absl::Status Streamer::Run(const Encoded& encoded) {
  RETURN_IF_ERROR(Advance(0));
  block_ = Buffer(std::clamp<int64_t>(encoded.size(), 1, kBlockBytes));
  const std::string_view bytes = encoded.bytes;
  const LargeBlockReuse reuse;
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
  if (encoded.size() > kBlockBytes) file.Reserve(encoded.size());
  return Run(encoded);
}

absl::StatusOr<std::string> Streamer::ToBytes(const Encoded& encoded) {
  file_ = nullptr;
  result_.reserve(encoded.size());
  RETURN_IF_ERROR(Run(encoded));
  return std::exchange(result_, {});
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
