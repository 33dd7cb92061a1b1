#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/job/table.hpp"

// The forms that several fields share.

namespace schedulerd {

Json schema_of_type(std::string_view type);
Json schema_of_either(Json first, Json second);
Json schema_of_list(Json item);
/// "job", "hooks" or "bytes", which `file_schema` defines.
Json schema_reference(std::string_view name);
/// As `object_schema`, for an object that may be a whole file and so may name its schema.
Json top_schema(const std::vector<FieldInfo>& fields);
/// For a file that has one of these shapes.
Json file_schema(std::string_view title, Json::Array shapes);

struct FlagForm {
  static constexpr OptionKind kind = OptionKind::flag;
  static constexpr std::string_view placeholder{};
  static std::optional<bool> read(const Value& value);
  static Json write(bool flag) { return flag; }
  static Json schema() { return schema_of_type("boolean"); }
};

/// Any bytes.
struct BytesForm {
  static constexpr OptionKind kind = OptionKind::text;
  static constexpr std::string_view placeholder = "TEXT";
  static std::optional<std::string> read(const Value& value);
  static Json write(const std::string& bytes) { return Json::from_bytes(bytes); }
  static Json schema() { return schema_reference("bytes"); }
};

/// Any bytes but zero, at which the kernel would cut the text short.
struct TextForm : BytesForm {
  static std::optional<std::string> read(const Value& value);
};

/// Text, or a number or flag that stands for its text.
struct ScalarForm : TextForm {
  static std::optional<std::string> read(const Value& value);
  static Json schema();
};

std::optional<std::int64_t> read_integer(const Value& value, std::int64_t least, std::int64_t most);

template <int least, int most = 1'000'000'000>
struct IntegerForm {
  static constexpr OptionKind kind = OptionKind::integer;
  static constexpr std::string_view placeholder = "N";
  static std::optional<int> read(const Value& value) { return read_integer(value, least, most); }
  static Json write(std::int64_t number) { return number; }
  static Json schema() { return schema_of_type("integer").add("minimum", least).add("maximum", most); }
};

/// A number of bytes, perhaps with a unit: "512MiB".
struct SizeForm {
  static constexpr OptionKind kind = OptionKind::text;
  static constexpr std::string_view placeholder = "SIZE";
  static std::optional<std::int64_t> read(const Value& value);
  static Json write(std::int64_t bytes);
  static Json schema() { return schema_of_either(schema_of_type("string"), schema_of_type("integer")); }
};

/// Rounded up to a millisecond.
struct DurationForm {
  static constexpr OptionKind kind = OptionKind::text;
  static constexpr std::string_view placeholder = "DURATION";
  static std::optional<Duration> read(const Value& value);
  static Json write(Duration duration) { return format_duration(duration); }
  static Json schema() { return schema_of_type("string"); }
};

struct PositiveDurationForm : DurationForm {
  static std::optional<Duration> read(const Value& value);
};

/// Durations in a list, or in a string with blanks or commas between them.
struct LadderForm {
  static constexpr OptionKind kind = OptionKind::text;
  static constexpr std::string_view placeholder = "DURATIONS";
  static std::optional<std::vector<Duration>> read(const Value& value);
  static Json write(const std::vector<Duration>& steps);
  static Json schema() { return schema_of_either(schema_of_type("string"), schema_of_list(schema_of_type("string"))); }
};

std::optional<std::size_t> read_choice(const Value& value, std::span<const std::string_view> words);
Json schema_of_choice(std::span<const std::string_view> words);

/// One of `words`, in any letter case, which stand in the order of the enumeration.
template <typename Enum, const auto& words>
struct ChoiceForm {
  static constexpr OptionKind kind = OptionKind::text;
  static constexpr std::string_view placeholder = "WORD";
  static std::optional<Enum> read(const Value& value) {
    const std::optional<std::size_t> chosen = read_choice(value, words);
    return chosen ? std::optional{static_cast<Enum>(*chosen)} : std::nullopt;
  }
  static Json write(Enum choice) { return words.at(static_cast<std::size_t>(choice)); }
  static Json schema() { return schema_of_choice(words); }
};

/// A list, or its only item.
template <typename Form>
struct ListForm {
  using Item = typename decltype(Form::read(std::declval<Value>()))::value_type;
  static constexpr OptionKind kind = Form::kind == OptionKind::integer ? OptionKind::numbers : OptionKind::list;
  static constexpr std::string_view placeholder = Form::placeholder;

  static std::optional<std::vector<Item>> read(const Value& value) {
    std::vector<Item> items;
    items.reserve(value.json().items().size());
    bool complete = true;
    value.for_each([&](const Value& each) {
      std::optional<Item> item = Form::read(each);
      complete = complete && item;
      if (item) items.push_back(*std::move(item));
    });
    return complete ? std::optional{std::move(items)} : std::nullopt;
  }
  static Json write(const std::vector<Item>& items) {
    Json::Array list;
    for (const Item& item : items) list.emplace_back(Form::write(item));
    return list;
  }
  static Json schema() { return schema_of_either(Form::schema(), schema_of_list(Form::schema())); }
};

/// The members of an object that are not null, by name; reports those that are repeated.
std::vector<const Json::Member*> sorted_members(const Value& object);

/// An object whose keys the user chooses, as pairs sorted by name.
template <typename Form>
struct NamedForm {
  using Pairs = std::vector<std::pair<std::string, typename ListForm<Form>::Item>>;
  static constexpr OptionKind kind = OptionKind::pairs;
  static constexpr std::string_view placeholder = "NAME=VALUE";

  static std::optional<Pairs> read(const Value& value) {
    Pairs pairs;
    for (const Json::Member* member : sorted_members(value)) {
      if (auto item = Form::read(value.member(member->first, member->second))) {
        pairs.emplace_back(member->first, *std::move(item));
      }
    }
    return pairs;
  }
  static Json write(const Pairs& pairs) {
    Json::Object members;
    for (const auto& [name, item] : pairs) members.emplace_back(name, Form::write(item));
    return members;
  }
  static Json schema() { return schema_of_type("object").add("additionalProperties", Form::schema()); }
};

}  // namespace schedulerd
