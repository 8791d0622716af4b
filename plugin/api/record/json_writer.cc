#include "plugin/api/record/json_writer.h"

#include "absl/strings/str_cat.h"

namespace onnxfold {

void JsonWriter::Separate() {
  if (!json_.empty() && json_.back() != '{' && json_.back() != '[' && json_.back() != ':') json_ += ',';
}

JsonWriter& JsonWriter::Key(std::string_view key) {
  Text(key);
  json_ += ':';
  return *this;
}

void JsonWriter::Text(std::string_view text) {
  Raw("\"");
  size_t plain = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte >= ' ' && byte != '"' && byte != '\\' && byte != '<') continue;
    json_.append(text.substr(plain, i - plain));
    absl::StrAppend(&json_, "\\u", absl::Hex(byte, absl::kZeroPad4));
    plain = i + 1;
  }
  json_.append(text.substr(plain)) += '"';
}

void JsonWriter::Number(int64_t number) {
  Separate();
  absl::StrAppend(&json_, number);
}

void JsonWriter::Raw(std::string_view json) {
  Separate();
  json_ += json;
}

void JsonWriter::Nest(char open, absl::FunctionRef<void()> inside, char close) {
  Separate();
  json_ += open;
  inside();
  json_ += close;
}

}  // namespace onnxfold
