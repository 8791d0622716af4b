// Protobuf's wire format, written front to back, with holes where weights go.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/tensor.h"
#include "proto/wire.h"

namespace onnxfold {

// The contents of a file: bytes, and tensors between them that are read only when they are written.
struct Encoded {
  struct Hole {
    size_t position;  // In `bytes`.
    Tensor tensor;
  };

  int64_t size() const { return std::ssize(bytes) + hole_bytes; }
  void AddHole(const Tensor& tensor);

  std::string bytes;
  std::vector<Hole> holes;
  int64_t hole_bytes = 0;
};

class Encoder {
 public:
  void Raw(std::string_view bytes) { out_.bytes += bytes; }
  void RawVarint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) out_.bytes.push_back(static_cast<char>(value | 0x80));
    out_.bytes.push_back(static_cast<char>(value));
  }
  void Int(uint32_t number, int64_t value);
  void Float(uint32_t number, float value);
  void String(uint32_t number, std::string_view text);
  void StringIfAny(uint32_t number, std::string_view text) {
    if (!text.empty()) String(number, text);
  }
  // The tensor's bytes, laid out as in raw_data.
  void Data(uint32_t number, const Tensor& tensor);

  // A delimited field, whose payload `fill` writes.
  template <typename Fill>
  void Nest(uint32_t number, const Fill& fill) {
    const Mark mark = Open(number);
    fill();
    Close(mark);
  }

  Encoded Finish() && { return std::move(out_); }

 private:
  struct Mark {
    size_t position;
    size_t holes;
    int64_t size;
  };

  Mark Open(uint32_t number);
  void Close(const Mark& mark);

  Encoded out_;
};

}  // namespace onnxfold
