// Writes the JSON inside an HTML report. Protobuf's printer would take several times as long as the run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"

namespace onnxfold {

class JsonWriter {
 public:
  JsonWriter& Key(std::string_view key);
  // It holds no `<`, so nothing in it can end a script element.
  void Text(std::string_view text);
  void Number(int64_t number);
  void Bool(bool truth) { Raw(truth ? "true" : "false"); }
  void Raw(std::string_view json);
  void Object(absl::FunctionRef<void()> members) { Nest('{', members, '}'); }
  void Array(absl::FunctionRef<void()> items) { Nest('[', items, ']'); }
  template <typename List>
  void Numbers(const List& numbers) {
    Array([&] {
      for (const int64_t number : numbers) Number(number);
    });
  }
  // An object for each item.
  template <typename List, typename Members>
  void Objects(const List& items, Members members) {
    Array([&] {
      for (const auto& item : items) Object([&] { members(item); });
    });
  }

  const std::string& text() const { return json_; }
  std::string Take() && { return std::move(json_); }

 private:
  void Separate();
  void Nest(char open, absl::FunctionRef<void()> inside, char close);

  std::string json_;
};

}  // namespace onnxfold
