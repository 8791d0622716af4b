// The options that a user has stated: the message of proto/options.proto, behind a header without protobuf.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "plugin/options/option_field.h"

namespace onnxfold {

inline namespace api {
struct Options;
}
struct OptionValues;

class OptionSet {
 public:
  OptionSet();
  // A struct does not know what was stated, so this takes the members that differ from their defaults.
  explicit OptionSet(const Options& options);
  // From protobuf's text format. `origin` names it in errors, and its paths start from that file's folder.
  static Result<OptionSet> FromText(std::string_view text, const std::filesystem::path& origin);

  OptionSet(OptionSet&& other) noexcept;
  OptionSet& operator=(OptionSet&& other) noexcept;
  ~OptionSet();

  // Adds to a list, and replaces anything else.
  void Set(const OptionField& field, const OptionValue& value) { field.store(*message_, value); }
  // The same from a flag's text, which may hold several values.
  Status SetFromFlag(const OptionField& field, std::string_view text);

  // Puts what is stated on top of its target, which is then no longer named, and checks the whole.
  Status Settle();

  // Each sets every member that is a field.
  void CopyTo(Options& options) const;
  void CopyTo(OptionValues& values) const;

 private:
  void PutOn(OptionSet base);

  std::unique_ptr<text::Options> message_;
};

}  // namespace onnxfold
