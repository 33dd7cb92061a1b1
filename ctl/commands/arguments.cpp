#include "ctl/commands/arguments.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>

#include "common/base/text.hpp"
#include "ctl/client/failure.hpp"

namespace schedulerd::ctl {
namespace {

bool looks_like_option(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && !absl::ascii_isdigit(word[1]) && word[1] != ' ';
}

/// CLI11 wants the words backwards, and would take the one after `--name=` for its value.
std::vector<std::string> prepare_for_cli11(const Command& command, std::span<const std::string> line) {
  std::vector<std::string> prepared;
  for (const std::string& word : line) {
    const std::string name = word.substr(0, word.size() - 1);
    if (word.ends_with('=') && command.option_with_value(name) != nullptr) {
      prepared.insert(prepared.end(), {name, ""});
    } else {
      prepared.push_back(word);
    }
  }
  std::reverse(prepared.begin(), prepared.end());
  return prepared;
}

void declare(CLI::App& parser, const Option& option) {
  const std::string names{option.names};
  // One value an occurrence: an option that takes a list would rewrite "[a,b]" and swallow the operands after it.
  CLI::Option* declared = option.value.empty() ? parser.add_flag(names) : parser.add_option(names)->type_size(1);
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void check_values(const Option& option, const std::vector<std::string>& values) {
  if (option.value.empty()) {
    if (values.back() != "true" && values.back() != "false") misuse(fmt::format("{} takes no value", option.name()));
  } else if (values.size() > 1 && !option.repeats && option.name() != "--socket") {
    misuse(fmt::format("{} is given more than once", option.name()));
  }
}

[[noreturn]] void refuse_option(const Command& command, std::string_view word) {
  word = word.substr(0, word.find('='));
  std::vector<std::string_view> names;
  for (const Option& option : command.options) names.push_back(option.name());
  std::string remedy = did_you_mean(word, names);
  if (remedy.empty() && command.operands.then_words) remedy = "if it is the program's, put \"--\" before the program";
  misuse("unknown option " + in_quotes(word), remedy);
}

}  // namespace

std::optional<std::string> Arguments::text(std::string_view option) const {
  return has(option) ? std::optional{texts(option).back()} : std::nullopt;
}

std::span<const std::string> Arguments::texts(std::string_view option) const {
  return has(option) ? options.at(option) : std::span<const std::string>{};
}

std::optional<std::string> Arguments::operand(std::size_t position) const {
  return position < operands.size() ? std::optional{operands[position]} : std::nullopt;
}

std::string Arguments::required(std::string_view option) const {
  if (!has(option)) misuse(fmt::format("{} is missing", option));
  return texts(option).back();
}

std::optional<std::int64_t> Arguments::count(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  const std::optional<std::int64_t> number = whole_number(required(option));
  if (!number) misuse(fmt::format("{} takes a whole number, not {}", option, in_quotes(required(option))));
  return number;
}

void Arguments::allow_one_of(std::string_view option, std::string_view other) const {
  if (has(option) && has(other)) misuse(fmt::format("{} does not go with {}", option, other));
}

Arguments parse_arguments(const Command& command, std::span<const std::string> line) {
  const auto dashes = std::find(line.begin(), line.end(), "--");
  CLI::App parser;
  parser.set_help_flag();
  parser.allow_extras();
  for (const Option& option : command.options) declare(parser, option);
  try {
    parser.parse(prepare_for_cli11(command, {line.begin(), dashes}));
  } catch (const CLI::ArgumentMismatch&) {
    misuse(printable(dashes[-1]) + " needs a value");
  } catch (const CLI::ParseError& error) {
    misuse(printable(error.what()));
  }

  Arguments arguments{.operands = parser.remaining()};
  const auto unknown = std::find_if(arguments.operands.begin(), arguments.operands.end(), looks_like_option);
  if (unknown != arguments.operands.end()) refuse_option(command, *unknown);
  const std::vector<CLI::Option*> declared = parser.get_options();
  for (std::size_t i = 0; i < declared.size(); ++i) {
    if (declared[i]->empty()) continue;
    check_values(command.options[i], declared[i]->results());
    arguments.options[command.options[i].name()] = declared[i]->results();
  }
  std::vector<std::string>& rest = command.operands.then_words ? arguments.words : arguments.operands;
  if (dashes != line.end()) rest.insert(rest.end(), dashes + 1, line.end());
  return arguments;
}

void misuse(std::string message, std::string remedy) {
  throw Failure{{std::move(message), std::move(remedy)}, exit_usage};
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && text[0] != '-' ? std::optional{number} : std::nullopt;
}

}  // namespace schedulerd::ctl
