#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <filesystem>

#include "common/base/text.hpp"
#include "common/job/draft.hpp"
#include "common/job/fields.hpp"

namespace schedulerd {
namespace {

FieldOption option_for(const FieldInfo& info, std::string field, std::string_view group, bool for_submit) {
  std::string option = "--";
  for (const char c : field) {
    if (c == '.' || absl::ascii_isupper(c)) option += '-';
    if (c != '.') option += absl::ascii_tolower(c);
  }
  if (!info.other_option.empty()) option.append(",").append(info.other_option);
  return {std::move(field), std::move(option), info.kind, info.placeholder, info.help, group, for_submit};
}

void add_options(const Table<Draft>& table, std::string_view group, std::vector<FieldOption>& options) {
  for (const FieldInfo& info : table) {
    if (info.name == "name") continue;
    const std::string field{info.name};
    const bool for_submit = group == "When" ? field == "at" || field == "zone" : field != "enabled" && field != "scope";
    options.push_back(option_for(info, field, group, for_submit));
    if (!info.parts) continue;
    for (const FieldInfo& part : info.parts()) {
      options.push_back(option_for(part, field + "." + std::string{part.name}, group, for_submit));
    }
  }
}

/// The part that plain text stands for: `--retry 3` is `--retry-attempts 3`.
const FieldOption* first_part_of(const FieldOption& whole) {
  const std::span<const FieldOption> options = field_options();
  const auto part = std::find_if(options.begin(), options.end(), [&](const FieldOption& option) {
    return option.field.starts_with(whole.field + ".");
  });
  return part == options.end() ? nullptr : &*part;
}

Json& member_of(Json& object, std::string_view key) {
  if (!object.if_object()) object = Json::Object{};
  Json::Object& members = *object.if_object();
  const auto found = std::ranges::find(members, key, &Json::Member::first);
  return (found != members.end() ? *found : members.emplace_back(key, Json{})).second;
}

/// Where the option's value goes. Each hook that an option gives is one more in its list.
Json& place_of(Json& job, const FieldOption& option) {
  const std::size_t dot = option.field.find('.');
  Json& field = member_of(job, std::string_view{option.field}.substr(0, dot));
  if (dot == std::string::npos) return field;
  const std::string_view part = std::string_view{option.field}.substr(dot + 1);
  if (!option.field.starts_with("on")) return member_of(field, part);
  if (!field.if_array()) field = field.is_null() ? Json::Array{} : Json::Array(1, field);
  return member_of(field.if_array()->emplace_back(), part);
}

Result<Json> integer_from(absl::string_view text) {
  std::int64_t number = 0;
  if (absl::SimpleAtoi(text, &number)) return number;
  return Error{in_quotes(std::string{text}) + " is not a whole number"};
}

Result<Json> numbers_from(const std::string& text) {
  Json::Array numbers;
  for (const absl::string_view word : absl::StrSplit(text, ',')) {
    Result<Json> number = integer_from(word);
    if (!number) return number;
    numbers.push_back(*number);
  }
  return numbers;
}

Result<Json> words_from(const std::string& text) {
  if (text.starts_with('[')) return parse_json(text);
  if (text.find_first_of("\"'") != std::string::npos)
    return Error{"quotes are not read here", R"(write a list: ["a", "b c"])"};
  const Words words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  return ListForm<TextForm>::write(words);
}

Result<Json> pair_from(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) return Error{in_quotes(text) + R"( has no "=")", "write NAME=VALUE"};
  return Json::Object{{text.substr(0, equals), Json::from_bytes(text.substr(equals + 1))}};
}

/// "Accept: text/plain", as headers are usually written, becomes "Accept=text/plain".
std::string header_as_pair(std::string text) {
  const std::size_t end = text.find_first_of(":=");
  if (end == std::string::npos || text[end] == '=') return text;
  return text.replace(end, text.find_first_not_of(' ', end + 1) - end, "=");
}

Result<Json> option_value(OptionKind kind, const std::string& text) {
  switch (kind) {
    case OptionKind::flag:
      if (bool flag = false; absl::SimpleAtob(text, &flag)) return flag;
      return Error{in_quotes(text) + " is neither true nor false"};
    case OptionKind::path: return Json::from_bytes(text.empty() ? text : std::filesystem::absolute(text).string());
    case OptionKind::integer: return integer_from(text);
    case OptionKind::list: return Json::Array(1, Json::from_bytes(text));
    case OptionKind::numbers: return numbers_from(text);
    case OptionKind::words: return words_from(text);
    case OptionKind::pairs: return pair_from(text);
    case OptionKind::json: return parse_json(text);
    case OptionKind::text: break;
  }
  return Json::from_bytes(text);
}

/// Tells `{"mail": ...}` and `[{...}]` from shell text such as `[ -f x ]` and `{ a; b; }`.
bool looks_like_json(std::string_view text) {
  const std::size_t second = text.find_first_not_of(" \t\r\n", 1);
  return (text.starts_with('{') || text.starts_with('[')) && second != std::string_view::npos &&
         std::string_view{text[0] == '{' ? "\"}" : "{]"}.find(text[second]) != std::string_view::npos;
}

}  // namespace

std::span<const FieldOption> field_options() {
  static const std::vector<FieldOption> all = [] {
    std::vector<FieldOption> options;
    add_options(when_fields(), "When", options);
    add_options(what_fields(), "What", options);
    add_options(how_fields(), "How", options);
    return options;
  }();
  return all;
}

Status set_option(Json& job, const FieldOption& option, std::string_view value) {
  if (option.kind == OptionKind::json && !looks_like_json(value)) {
    if (const FieldOption* part = first_part_of(option)) return set_option(job, *part, value);
  }
  const std::string text{value};
  Result<Json> given = option_value(option.kind, option.field == "http.headers" ? header_as_pair(text) : text);
  if (!given) return given.error().at(option.option.substr(0, option.option.find(',')));
  Json& place = place_of(job, option);
  if (option.repeatable() && place.if_array()) {
    place.if_array()->insert(place.if_array()->end(), given->items().begin(), given->items().end());
  } else if (place.if_object() && given->if_object()) {
    for (const auto& [key, member] : given->members()) member_of(place, key) = member;
  } else {
    place = *std::move(given);
  }
  return {};
}

}  // namespace schedulerd
