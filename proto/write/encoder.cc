#include "proto/write/encoder.h"

#include <array>

namespace onnxfold {

void Encoded::AddHole(const Tensor& tensor) {
  holes.push_back({bytes.size(), tensor});
  hole_bytes += tensor.file_bytes();
}

void Encoder::Int(uint32_t number, int64_t value) {
  RawVarint(Varint(number));
  RawVarint(value);
}

void Encoder::Float(uint32_t number, float value) {
  RawVarint(Fixed32(number));
  Raw({reinterpret_cast<const char*>(&value), sizeof value});
}

void Encoder::String(uint32_t number, std::string_view text) {
  RawVarint(Delimited(number));
  RawVarint(text.size());
  Raw(text);
}

void Encoder::Data(uint32_t number, const Tensor& tensor) {
  constexpr int64_t kSmallestHole = 256;
  const int64_t size = tensor.file_bytes();
  RawVarint(Delimited(number));
  RawVarint(size);
  if (size >= kSmallestHole) {
    out_.AddHole(tensor);
  } else if (size > 0) {
    const Bytes bytes = tensor.ReadPacked();
    Raw({bytes.As<char>().data(), bytes.size()});
  }
}

// Leaves one byte for the length, which is enough for most messages.
Encoder::Mark Encoder::Open(uint32_t number) {
  RawVarint(Delimited(number));
  out_.bytes.push_back(0);
  return {out_.bytes.size(), out_.holes.size(), out_.size()};
}

void Encoder::Close(const Mark& mark) {
  std::array<char, 10> length{};
  size_t more = 0;
  int64_t rest = out_.size() - mark.size;
  for (; rest >= 0x80; rest >>= 7) length[more++] = static_cast<char>(rest | 0x80);
  length[more] = static_cast<char>(rest);
  out_.bytes[mark.position - 1] = length[0];
  if (more == 0) return;
  out_.bytes.insert(mark.position, &length[1], more);
  for (size_t i = mark.holes; i < out_.holes.size(); ++i) out_.holes[i].position += more;
}

}  // namespace onnxfold
