#include "common/job/value.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_errors_per_reading = 100;
constexpr std::size_t max_filled_bytes = 65536;
constexpr int max_variable_depth = 8;

/// The position of the brace that closes the `${` at the start of `text`.
std::size_t closing_brace(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{') ++depth;
    if (text[i] == '}' && --depth == 0) return i;
  }
  return std::string_view::npos;
}

Result<std::string> fill_variables(std::string_view text, const Reading& reading, int depth);

/// `reference` is "NAME" or "NAME:default".
Result<std::string> value_of_variable(std::string_view reference, const Reading& reading, int depth) {
  const std::size_t colon = reference.find(':');
  const std::string name{reference.substr(0, colon)};
  const auto& variables = reading.vocabulary().variables;
  if (const auto found = variables.find(name); found != variables.end()) return found->second;
  if (reading.context.environment) {
    if (auto value = reading.context.environment(name)) return *std::move(value);
  }
  if (colon != std::string_view::npos) return fill_variables(reference.substr(colon + 1), reading, depth + 1);
  return Error{
      fmt::format("the variable {} is not set", in_quotes(name)),
      suggest(name, keys_of(variables),
              fmt::format(R"(set it in the settings' "variables", or write ${{{}:default}})", printable(name)))};
}

Result<std::string> fill_variables(std::string_view text, const Reading& reading, int depth) {
  if (depth > max_variable_depth) return Error{"variables are nested more than 8 deep", "use fewer defaults"};
  std::string filled;
  for (std::size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    filled += text.substr(0, start);
    text.remove_prefix(start);
    const std::size_t end = closing_brace(text);
    if (end == std::string_view::npos)
      return Error{in_quotes(text) + R"( lacks its "}")", "write ${NAME} or ${NAME:default}"};
    Result<std::string> value = value_of_variable(text.substr(2, end - 2), reading, depth);
    if (!value) return value;
    filled += *value;
    if (filled.size() > max_filled_bytes) return Error{"the variables make it longer than 64 KiB", "shorten them"};
    text.remove_prefix(end + 1);
  }
  filled += text;
  return filled;
}

}  // namespace

const Vocabulary& Reading::vocabulary() const {
  static const Vocabulary standard;
  return context.vocabulary ? *context.vocabulary : standard;
}

Value Value::item(std::size_t index) const {
  static const Json null;
  return {index < json_.items().size() ? json_.items()[index] : null, *this, {}, index};
}

std::string Value::path() const {
  if (!parent_) return "";
  const std::string above = parent_->path();
  if (index_) return fmt::format("{}[{}]", above, *index_);
  return fmt::format("{}{}{}", above, above.empty() ? "" : ".", key_.substr(0, 200));
}

void Value::report(Severity severity, Error error) const {
  reading_.problems.push_back(
      {severity, reading_.context.source, "", path(), std::move(error.message), std::move(error.remedy)});
}

std::nullopt_t Value::fail(Error error) const {
  ++reading_.errors;
  if (reading_.errors == max_errors_per_reading) error = {"too many errors; no more are shown", "mend those above"};
  if (reading_.errors <= max_errors_per_reading) report(Severity::error, std::move(error));
  return std::nullopt;
}

std::nullopt_t Value::wrong_type(std::string_view expected, std::string remedy) const {
  return fail({fmt::format("expected {}, not {}", expected, json_.type_name()), std::move(remedy)});
}

void Value::unknown_key(std::span<const std::string_view> known) const {
  if (reading_.errors >= max_errors_per_reading) return;
  constexpr std::size_t few = 10;
  fail({"unknown key",
        suggest(key_, known, known.size() <= few ? "use " + one_of(known) : "remove it, or see schedulerd.json(5)")});
}

void Value::refuse(Error error) const {
  if (!reading_.frozen) fail(std::move(error));
}

void Value::warn(Error warning) const { report(Severity::warning, std::move(warning)); }

std::optional<std::string> Value::filled_text(std::string_view example) const {
  const std::string* text = json_.if_string();
  if (!text) return wrong_type("a string", fmt::format("write it like {}", example));
  if (reading_.frozen || text->find('$') == std::string::npos) return *text;
  return checked(fill_variables(*text, reading_, 0));
}

std::string one_of(std::span<const std::string_view> words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 < words.size() ? ", " : " or ";
    text += in_quotes(words[i]);
  }
  return text;
}

std::string suggest(std::string_view word, std::span<const std::string_view> known, std::string otherwise) {
  std::string nearest = did_you_mean(word, known);
  return nearest.empty() ? std::move(otherwise) : std::move(nearest);
}

}  // namespace schedulerd
