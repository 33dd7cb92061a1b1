#include "common/base/json.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/base/json_parsers.hpp"
#include "common/base/text.hpp"

namespace schedulerd {
namespace {

void dump_string(std::string_view text, std::string& out) {
  const auto is_plain = [](char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\'; };
  out += '"';
  while (true) {
    const std::size_t plain = std::find_if_not(text.begin(), text.end(), is_plain) - text.begin();
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    const std::size_t length = utf8_length(text);
    const auto last = static_cast<unsigned char>(text[length > 0 ? length - 1 : 0]);
    if (length == 0) {
      out += "\uFFFD";
    } else if (const auto named = std::string_view{"\"\\\n\t\r"}.find(text[0]); named != std::string_view::npos) {
      out += {'\\', "\"\\ntr"[named]};
    } else if (length == 1 || (text[0] == '\xc2' && last < 0xa0)) {
      out += fmt::format("\\u{:04x}", last);
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out += '"';
}

bool fits_one_line(const Json::Array& items) {
  return items.size() <= 12 &&
         std::none_of(items.begin(), items.end(), [](const Json& item) { return item.if_array() || item.if_object(); });
}

void dump_indented(const Json& value, std::size_t indent, std::string& out) {
  const auto new_line = [&](std::size_t width) { out.append("\n").append(width, ' '); };
  if (!value.members().empty()) {
    char separator = '{';
    for (const auto& [key, member] : value.members()) {
      out += std::exchange(separator, ',');
      new_line(indent + 2);
      dump_string(key, out);
      out += ": ";
      dump_indented(member, indent + 2, out);
    }
    new_line(indent);
    out += '}';
  } else if (!value.items().empty()) {
    const bool one_line = fits_one_line(value.items());
    std::string_view separator = "[";
    for (const Json& item : value.items()) {
      out += std::exchange(separator, one_line ? ", " : ",");
      if (!one_line) new_line(indent + 2);
      dump_indented(item, indent + 2, out);
    }
    if (!one_line) new_line(indent);
    out += ']';
  } else {
    value.dump_to(out);
  }
}

}  // namespace

Json Json::from_bytes(std::string_view bytes) {
  if (is_utf8(bytes)) return bytes;
  return Object{{"base64", absl::Base64Escape({bytes.data(), bytes.size()})}};
}

std::optional<std::string> Json::if_bytes() const {
  if (const auto* text = if_string()) return *text;
  const std::string* encoded = (*this)["base64"].if_string();
  std::string bytes;
  if (members().size() != 1 || !encoded || !absl::Base64Unescape(*encoded, &bytes)) return std::nullopt;
  return bytes;
}

std::optional<double> Json::if_number() const {
  if (const auto* number = std::get_if<double>(&value_)) return *number;
  if (const auto* number = if_integer()) return static_cast<double>(*number);
  return std::nullopt;
}

bool Json::flag() const { return if_bool() && *if_bool(); }
std::int64_t Json::integer() const { return if_integer() ? *if_integer() : 0; }
std::string_view Json::text() const { return if_string() ? *if_string() : std::string_view{}; }

const Json::Array& Json::items() const {
  static const Array none;
  return if_array() ? *if_array() : none;
}

const Json::Object& Json::members() const {
  static const Object none;
  return if_object() ? *if_object() : none;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json null;
  for (const auto& [name, member] : members()) {
    if (name == key) return member;
  }
  return null;
}

Json& Json::add(std::string key, Json value) {
  if (is_null()) value_ = Object{};
  std::get<Object>(value_).emplace_back(std::move(key), std::move(value));
  return *this;
}

std::string_view Json::type_name() const {
  static constexpr std::array<std::string_view, 7> names{"null",     "true or false", "a number", "a number",
                                                         "a string", "a list",        "an object"};
  return names.at(value_.index());
}

bool Json::operator==(const Json& other) const { return value_ == other.value_; }

void Json::dump_to(std::string& out) const {
  if (is_null()) {
    out += "null";
  } else if (const auto* text = if_string()) {
    dump_string(*text, out);
  } else if (const auto* whole = if_integer()) {
    const fmt::format_int digits{*whole};
    out.append(digits.data(), digits.size());
  } else if (const auto* items = if_array()) {
    out += '[';
    for (const Json& item : *items) {
      if (&item != items->data()) out += ',';
      item.dump_to(out);
    }
    out += ']';
  } else if (const auto* members = if_object()) {
    out += '{';
    for (const Member& member : *members) {
      if (&member != members->data()) out += ',';
      dump_string(member.first, out);
      out += ':';
      member.second.dump_to(out);
    }
    out += '}';
  } else if (if_bool()) {
    out += flag() ? "true" : "false";
  } else {
    const double number = std::get<double>(value_);
    out += std::isfinite(number) ? fmt::to_string(number) : "null";
  }
}

std::string Json::dump() const {
  std::string out;
  dump_to(out);
  return out;
}

std::string Json::pretty() const {
  std::string out;
  dump_indented(*this, 0, out);
  return out;
}

Result<Json> parse_json(std::string_view text, const JsonStream& stream) {
  JsonBuilder builder{stream};
  if (parse_with_boost(text, builder)) return std::move(builder).finish();
  if (builder.refusal()) return *builder.refusal();
  builder.start_over();
  if (const Status parsed = parse_with_nlohmann(text, builder); !parsed) return parsed.error();
  return std::move(builder).finish();
}

std::size_t count_values(const Json& json) {
  std::size_t count = 1;
  for (const Json& item : json.items()) count += count_values(item);
  for (const Json::Member& member : json.members()) count += count_values(member.second);
  return count;
}

}  // namespace schedulerd
