#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/field_comparator.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <exception>
#include <optional>

#include "absl/strings/ascii.h"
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
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, pb::io::ColumnNumber column, absl::string_view message) override {
#else
  void AddError(int line, pb::io::ColumnNumber column, const std::string& message) override {
#endif
    if (text.empty()) text = Cat("line ", line + 1, ", column ", column + 1, ": ", message);
  }

  std::string text;
};

// The parsers quote the text around an error, in several lines and at any length.
absl::Status SyntaxError(std::string_view form_name, std::string message) {
  constexpr size_t kLongest = 400;
  absl::RemoveExtraAsciiWhitespace(&message);
  std::ranges::replace(message, '\n', ' ');
  if (message.size() > kLongest) message.replace(kLongest / 2, message.size() - kLongest, " ... ");
  return BadModel("cannot parse it as ", form_name, ": ", message);
}

absl::Status ParseText(std::string_view text, FileForm form, ONNX_NAMESPACE::ModelProto& model) {
  if (form == FileForm::kJson) {
    const auto status = pb::util::JsonStringToMessage({text.data(), text.size()}, &model);
    return status.ok() ? absl::OkStatus() : SyntaxError("JSON", std::string(status.message()));
  }
  if (form == FileForm::kTextProto) {
    FirstTextError error;
    pb::TextFormat::Parser parser;
    parser.RecordErrorsTo(&error);
    parser.SetRecursionLimit(kMaxNesting);
    const bool parsed = parser.ParseFromString(std::string(text), &model);
    return parsed ? absl::OkStatus() : SyntaxError("textproto", error.text);
  }
  try {
    ONNX_NAMESPACE::OnnxParser parser(text);
    const auto status = parser.Parse(model);
    return status.IsOK() ? absl::OkStatus() : SyntaxError("ONNX text", status.ErrorMessage());
  } catch (const std::exception& error) {
    return SyntaxError("ONNX text", error.what());
  }
}

std::optional<std::string> PrintText(const ONNX_NAMESPACE::ModelProto& model, FileForm form) {
  if (form == FileForm::kOnnxText) return ONNX_NAMESPACE::ProtoToString(model);
  pb::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string text;
  const bool printed = form == FileForm::kJson ? pb::util::MessageToJsonString(model, &text, options).ok()
                                               : pb::TextFormat::PrintToString(model, &text);
  return printed ? std::optional(std::move(text)) : std::nullopt;
}

// ONNX's printer leaves out annotations, and its parser picks its own field for a tensor's data.
class IgnoreSpelling final : public pb::util::MessageDifferencer::IgnoreCriteria {
 public:
  bool IsIgnored(const pb::Message& /*a*/, const pb::Message& /*b*/, const pb::FieldDescriptor* field,
                 const std::vector<pb::util::MessageDifferencer::SpecificField>& /*path*/) override {
    const std::string_view name = field->name();
    return name == "doc_string" || name == "metadata_props" || name == "denotation" ||
           (name.ends_with("_data") && name != "external_data" && name != "string_data");
  }
};

bool SaysTheSame(const ONNX_NAMESPACE::ModelProto& a, const ONNX_NAMESPACE::ModelProto& b) {
  pb::util::DefaultFieldComparator fields;
  fields.set_treat_nan_as_equal(true);
  pb::util::MessageDifferencer differencer;
  differencer.set_field_comparator(&fields);
  differencer.set_message_field_comparison(pb::util::MessageDifferencer::EQUIVALENT);
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  differencer.AddIgnoreCriteria(std::make_unique<IgnoreSpelling>());
#else
  differencer.AddIgnoreCriteria(new IgnoreSpelling);
#endif
  return differencer.Compare(a, b);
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
  const absl::Status unfit = BadModel("this text form cannot hold all of the model; write it as .onnx");
  if (!model.ParseFromArray(binary.data(), static_cast<int>(binary.size()))) return unfit;
  model.DiscardUnknownFields();
  const std::optional<std::string> text = PrintText(model, form);
  ONNX_NAMESPACE::ModelProto read_back;
  if (!text || !ParseText(*text, form, read_back).ok() || !SaysTheSame(model, read_back)) return unfit;
  return *text;
}

}  // namespace onnxfold
