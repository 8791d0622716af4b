#include "plugin/cli/flags.h"

#include <algorithm>
#include <cmath>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/charconv.h"

namespace onnxfold::cli {
namespace {

void Declare(const Flag& flag, CLI::App& app) {
  const std::string names(flag.names);
  const std::string help(flag.help);
  const auto take = [&flag](const std::string& value) {
    const Status taken = flag.take(value);
    if (!taken.ok()) throw CLI::ValidationError(std::string(flag.names), taken.error().message);
  };
  CLI::Option* option = nullptr;
  if (flag.placeholder.empty()) {
    const auto take_switch = [take](int64_t count) { take(count > 0 ? "true" : "false"); };
    option = app.add_flag_function(names, take_switch, help);
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  } else {
    const auto take_all = [take](const CLI::results_t& values) {
      std::ranges::for_each(values, take);
      return true;
    };
    option = app.add_option(names, take_all, help)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    option->option_text(std::string(flag.placeholder));
  }
  option->group(std::string(flag.heading));
}

bool MayBeGiven(const Flag& flag, const std::vector<std::string>& arguments) {
  const bool has_letter = !flag.names.starts_with("--");
  return std::ranges::any_of(arguments, [&](std::string_view argument) {
    if (!argument.starts_with("--")) return has_letter && argument.starts_with('-');
    return flag.names.find(argument.substr(0, argument.find('='))) != std::string_view::npos;
  });
}

}  // namespace

Take Into(bool& target) {
  return [&target](const std::string& value) -> Status {
    target = value == "true";
    return std::monostate();
  };
}

Take Into(std::vector<std::string>& target) {
  return [&target](const std::string& value) -> Status {
    target.push_back(value);
    return std::monostate();
  };
}

Take Into(std::optional<double>& tolerance) {
  return [&tolerance](const std::string& text) -> Status {
    double& number = tolerance.emplace();
    const char* end = text.data() + text.size();
    const auto [stop, error] = absl::from_chars(text.data(), end, number);
    if (error == std::errc() && stop == end && std::isfinite(number) && number >= 0) return std::monostate();
    return Error{Error::Kind::kBadInput, "'" + text + "' is not a number from 0 up"};
  };
}

Take Into(OptionSet& options, const OptionField& field) {
  return [&options, &field](const std::string& text) { return options.SetFromFlag(field, text); };
}

Result<std::vector<std::string>> ReadFlags(const std::vector<Flag>& flags,
                                           const std::vector<std::string>& arguments) {
  std::vector<std::string> files;
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  app.allow_windows_style_options(false);  // There too, a path may start with a slash.
  app.add_option("files", files);
  // CLI11 compares each new flag with all the others, which would show in the time of a small run.
  for (const Flag& flag : flags) {
    if (MayBeGiven(flag, arguments)) Declare(flag, app);
  }
  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Error& error) {
    return Error{Error::Kind::kBadInput, error.what()};
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") return Error{Error::Kind::kBadInput, "onnxfold has no flag " + extra};
  }
  return files;
}

std::string DescribeFlags(const std::vector<Flag>& flags) {
  CLI::App app;
  app.set_help_flag();
  for (const Flag& flag : flags) Declare(flag, app);
  CLI::Formatter formatter;
  formatter.column_width(32);
  return CLI::detail::find_and_replace(formatter.make_groups(&app, CLI::AppFormatMode::Normal), "\n\n\n",
                                       "\n\n");
}

}  // namespace onnxfold::cli
