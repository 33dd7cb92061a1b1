#include "common/job/forms.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "common/base/text.hpp"
#include "common/schedule/duration.hpp"

namespace schedulerd {
namespace {

constexpr std::string_view size_prefixes = "kmgt";

/// "K", "Ki" and "KiB" count in 1024s, as for systemd and Kubernetes, and "kB" in 1000s.
std::optional<double> size_unit(std::string_view unit) {
  if (unit.empty() || unit == "b") return 1;
  const std::size_t prefix = size_prefixes.find(unit[0]);
  unit.remove_prefix(1);
  if (prefix == std::string_view::npos || !(unit.empty() || unit == "i" || unit == "ib" || unit == "b")) return {};
  return std::pow(unit == "b" ? 1000 : 1024, prefix + 1);
}

std::optional<Duration> duration_from_text(const Value& value, std::string_view text) {
  const auto duration =
      value.checked(parse_duration(text, BareNumber::refused, value.reading().vocabulary().delay_levels));
  return duration ? std::optional<Duration>{std::chrono::ceil<std::chrono::milliseconds>(*duration)} : std::nullopt;
}

/// A word that is only a unit, as in "2 days", stays with the number before it.
Words ladder_steps(const std::string& text) {
  Words steps;
  const Words words = absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  for (const std::string& word : words) {
    if (!steps.empty() && std::ranges::none_of(word, absl::ascii_isdigit)) {
      steps.back() += " " + word;
    } else {
      steps.push_back(word);
    }
    if (steps.back().ends_with(',')) steps.back().pop_back();
  }
  return steps;
}

}  // namespace

std::optional<bool> FlagForm::read(const Value& value) {
  if (const bool* flag = value.json().if_bool()) return *flag;
  return value.wrong_type("true or false", "write true or false, without quotes");
}

std::optional<std::string> BytesForm::read(const Value& value) {
  if (const std::string* text = value.json().if_string()) return *text;
  if (auto bytes = value.json().if_bytes()) return bytes;
  return value.wrong_type("a string", "write text in double quotes");
}

std::optional<std::string> TextForm::read(const Value& value) {
  std::optional<std::string> text = BytesForm::read(value);
  if (text && text->find('\0') != std::string::npos) {
    value.refuse({in_quotes(*text) + " holds a zero byte, which a program cannot be given", "remove it"});
  }
  return text;
}

std::optional<std::string> ScalarForm::read(const Value& value) {
  if (value.json().if_integer() || value.json().if_bool()) return value.json().dump();
  return TextForm::read(value);
}

Json ScalarForm::schema() {
  return schema_of_either(TextForm::schema(), Json::Object{{"type", Json::Array{"integer", "boolean"}}});
}

std::optional<std::int64_t> read_integer(const Value& value, std::int64_t least, std::int64_t most) {
  const auto remedy = [&] { return fmt::format("write a whole number from {} to {}", least, most); };
  const std::optional<double> number = value.json().if_number();
  if (!number) return value.wrong_type("a number", remedy() + ", without quotes");
  if (*number != std::floor(*number)) return value.fail({value.json().dump() + " is not a whole number", remedy()});
  if (*number < static_cast<double>(least) || *number > static_cast<double>(most)) {
    return value.fail({value.json().dump() + " is out of range", remedy()});
  }
  return static_cast<std::int64_t>(*number);
}

std::optional<std::int64_t> SizeForm::read(const Value& value) {
  const char* remedy = R"(write it like "64KiB", "512MiB" or "2GiB")";
  const Json& json = value.json();
  if (!json.if_string() && !json.if_number()) return value.wrong_type("a size", remedy);
  std::string text = absl::AsciiStrToLower(json.if_string() ? *json.if_string() : json.dump());
  absl::StripAsciiWhitespace(&text);
  double count = -1;
  const char* rest = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  const std::optional<double> unit = size_unit(rest + (*rest == ' ' ? 1 : 0));
  const bool fits = unit && count >= 0 && count * *unit < 0x1p53;
  if (!fits) return value.fail({(json.if_string() ? in_quotes(json.text()) : text) + " is not a size", remedy});
  return std::llround(count * *unit);
}

Json SizeForm::write(std::int64_t bytes) {
  std::size_t prefixes = 0;
  for (; bytes > 0 && bytes % 1024 == 0 && prefixes < size_prefixes.size(); bytes /= 1024) ++prefixes;
  if (prefixes == 0) return bytes;
  return fmt::format("{}{}iB", bytes, absl::ascii_toupper(size_prefixes[prefixes - 1]));
}

std::optional<Duration> DurationForm::read(const Value& value) {
  if (value.json().if_number()) {
    const std::string number = value.json().dump();
    return value.fail({number + " has no unit", fmt::format(R"(write "{0}s", "{0}m" or "{0}h")", number)});
  }
  if (!value.json().if_string()) return value.wrong_type("a duration", R"(write it like "30s" or "1h30m")");
  return duration_from_text(value, value.json().text());
}

std::optional<Duration> PositiveDurationForm::read(const Value& value) {
  const std::optional<Duration> duration = DurationForm::read(value);
  if (duration == 0s) value.refuse({"it cannot be zero", "write a longer time, or leave the key out"});
  return duration;
}

std::optional<std::vector<Duration>> LadderForm::read(const Value& value) {
  std::optional<std::vector<Duration>> steps;
  if (const std::string* text = value.json().if_string()) {
    steps.emplace();
    for (const std::string& word : ladder_steps(*text)) {
      const std::optional<Duration> step = duration_from_text(value, word);
      if (!step) return std::nullopt;
      steps->push_back(*step);
    }
  } else {
    steps = ListForm<DurationForm>::read(value);
  }
  if (steps && steps->empty()) return value.fail({"there are no durations", R"(write them like "30s 2m 10m")"});
  return steps;
}

Json LadderForm::write(const std::vector<Duration>& steps) {
  std::string text;
  for (const Duration step : steps) text += (text.empty() ? "" : " ") + format_duration(step);
  return text;
}

std::optional<std::size_t> read_choice(const Value& value, std::span<const std::string_view> words) {
  const std::string* text = value.json().if_string();
  if (!text) return value.wrong_type("a string", "write " + one_of(words));
  const auto chosen = std::find(words.begin(), words.end(), absl::AsciiStrToLower(*text));
  if (chosen != words.end()) return chosen - words.begin();
  return value.fail({"unknown value " + in_quotes(*text), suggest(*text, words, "write " + one_of(words))});
}

std::vector<const Json::Member*> sorted_members(const Value& object) {
  if (!object.json().if_object()) object.wrong_type("an object", R"(write it like {"name": ...})");
  std::vector<const Json::Member*> members;
  for (const Json::Member& member : object.json().members()) {
    if (!member.second.is_null()) members.push_back(&member);
  }
  std::ranges::sort(members, {}, &Json::Member::first);
  for (std::size_t i = 1; i < members.size(); ++i) {
    if (members[i]->first != members[i - 1]->first) continue;
    object.member(members[i]->first, members[i]->second).fail({"duplicate key", "keep one of the two"});
  }
  return members;
}

}  // namespace schedulerd
