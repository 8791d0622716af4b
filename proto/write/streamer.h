// Fills in the holes of encoded files as it writes them, so that only a few weights are ever in memory.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "platform/temporary_file.h"
#include "proto/model_io.h"
#include "proto/write/encoder.h"

namespace onnxfold {

class Streamer {
 public:
  // `total` is the size of all that it will be given, for the reports of progress.
  Streamer(const SaveOptions& options, int64_t total) : options_(options), total_(total) {}

  absl::Status Write(const Encoded& encoded, TemporaryFile& file);
  absl::StatusOr<std::string> ToBytes(const Encoded& encoded);

 private:
  absl::Status Run(const Encoded& encoded);
  absl::Status Put(std::string_view bytes);
  absl::Status Put(const FileRange& range);
  // The free part of the block, or its first `most` bytes.
  std::span<std::byte> Room(size_t most) const;
  absl::Status Filled(size_t bytes);
  absl::Status Flush();
  absl::Status Emit(std::string_view bytes);
  absl::Status Advance(int64_t bytes);

  const SaveOptions& options_;
  int64_t total_;
  int64_t written_ = 0;
  TemporaryFile* file_ = nullptr;  // Without one, everything goes to `result_`.
  std::string result_;
  Buffer block_;
  size_t filled_ = 0;
  // Where each file's last small range lay, and how far they spread since the pages were last given back.
  absl::flat_hash_map<const MappedFile*, int64_t> touched_;
  int64_t touched_bytes_ = 0;
};

// With every hole filled.
absl::StatusOr<std::string> Flatten(const Encoded& encoded, const SaveOptions& options = {});

}  // namespace onnxfold
