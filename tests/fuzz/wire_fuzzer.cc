// Compares the wire scanner with protobuf's parser, and sends what loads through the writer and back.
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/unknown_field_set.h>

#include "proto/wire.h"
#include "tests/fuzz/fuzz_checks.h"

namespace onnxfold {
namespace {

void CompareWithProtobuf(std::string_view bytes) {
  // The parser of messages, since UnknownFieldSet's own takes overlong tags that no message does.
  google::protobuf::Empty message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
  const google::protobuf::UnknownFieldSet& expected =
      google::protobuf::Empty::GetReflection()->GetUnknownFields(message);
  Scanner scanner(bytes);
  int count = 0;
  for (WireField field; scanner.Next(field); ++count) {
    Require(count < expected.field_count(), "the scanner finds no field that protobuf does not");
    const google::protobuf::UnknownField& other = expected.field(count);
    Require(static_cast<int>(field.number()) == other.number(), "field numbers agree");
    if (other.type() == google::protobuf::UnknownField::TYPE_VARINT) {
      Require(static_cast<uint64_t>(field.integer) == other.varint(), "varints agree");
    } else if (other.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      Require(field.payload == other.length_delimited(), "payloads agree");
    }
  }
  Require(scanner.status().ok() && count == expected.field_count(),
          "the scanner reads all that protobuf reads");
}

void CheckRoundTrip(std::string_view bytes) {
  const auto model = LoadModelFromBytes(bytes);
  if (!model.ok()) return;
  const std::string saved = SaveModelToBytes(**model).value();
  const auto again = LoadModelFromBytes(saved);
  Require(again.ok(), "what was saved loads", again.status().ToString());
  Require(SaveModelToBytes(**again).value().size() <= saved.size(), "a second trip adds nothing");
}

}  // namespace
}  // namespace onnxfold

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  onnxfold::CompareWithProtobuf(onnxfold::AsText(data, size));
  onnxfold::CheckRoundTrip(onnxfold::AsText(data, size));
  return 0;
}
