#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>

#include <exception>

#include "onnx/defs/parser.h"
#include "onnx/defs/printer.h"
#include "proto/errors.h"
#include "proto/form.h"
#include "proto/limits.h"

namespace onnxfold {
namespace {

namespace pb = google::protobuf;

class FirstTextError final : public pb::io::ErrorCollector {
 public:
  void AddError(int line, pb::io::ColumnNumber column, const std::string& message) override {
    if (text.empty()) text = Cat("line ", line + 1, ", column ", column + 1, ": ", message);
  }

  std::string text;
};

absl::Status ParseText(std::string_view text, FileForm form, ONNX_NAMESPACE::ModelProto& model) {
  if (form == FileForm::kJson) {
    const auto status = pb::util::JsonStringToMessage({text.data(), text.size()}, &model);
    return status.ok() ? absl::OkStatus()
                       : BadModel("cannot parse it as JSON: ", status.message().as_string());
  }
  if (form == FileForm::kTextProto) {
    FirstTextError error;
    pb::TextFormat::Parser parser;
    parser.RecordErrorsTo(&error);
    parser.SetRecursionLimit(kMaxNesting);
    const bool parsed = parser.ParseFromString(std::string(text), &model);
    return parsed ? absl::OkStatus() : BadModel("cannot parse it as textproto: ", error.text);
  }
  try {
    ONNX_NAMESPACE::OnnxParser parser(text);
    const auto status = parser.Parse(model);
    return status.IsOK() ? absl::OkStatus()
                         : BadModel("cannot parse it as ONNX text: ", status.ErrorMessage());
  } catch (const std::exception& error) {
    return BadModel("cannot parse it as ONNX text: ", error.what());
  }
}

}  // namespace

absl::StatusOr<std::string> TextToBinary(std::string_view text, FileForm form) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (std::ssize(text) > kMaxMessageBytes) return BadModel("it is too large to parse as text");
  ONNX_NAMESPACE::ModelProto model;
  RETURN_IF_ERROR(ParseText(text, form, model));
  return model.SerializeAsString();
}

absl::StatusOr<std::string> BinaryToText(std::string_view binary, FileForm form) {
  ONNX_NAMESPACE::ModelProto model;
  if (!model.ParseFromArray(binary.data(), static_cast<int>(binary.size()))) {
    return BadModel("protobuf cannot turn the model into text; write it as .onnx");
  }
  std::string text;
  if (form == FileForm::kJson) {
    pb::util::JsonPrintOptions options;
    options.add_whitespace = true;
    options.preserve_proto_field_names = true;
    const auto status = pb::util::MessageToJsonString(model, &text, options);
    if (!status.ok()) return BadModel(status.message().as_string());
  } else if (form == FileForm::kTextProto) {
    pb::TextFormat::PrintToString(model, &text);
  } else {
    text = ONNX_NAMESPACE::ProtoToString(model);
  }
  return text;
}

}  // namespace onnxfold
