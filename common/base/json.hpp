#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "common/base/result.hpp"
#include "common/base/time.hpp"

namespace schedulerd {

/// A JSON value as it was written: an object keeps its keys in order, duplicates too, so that they can be reported.
/// It also keeps the headers of the parsers out of every other file.
class Json {
 public:
  using Array = std::vector<Json>;
  using Member = std::pair<std::string, Json>;
  using Object = std::vector<Member>;

  Json() = default;
  Json(std::nullptr_t) {}
  Json(std::same_as<bool> auto flag) : value_(flag) {}
  template <std::integral T>
  requires(!std::same_as<T, bool>) Json(T number) : value_(static_cast<std::int64_t>(number)) {}
  Json(double number) : value_(number) {}
  Json(std::string text) : value_(std::move(text)) {}
  Json(std::string_view text) : value_(std::string{text}) {}
  Json(const char* text) : value_(std::string{text}) {}
  Json(Instant time) : value_(format_utc(time)) {}
  Json(Array items) : value_(std::move(items)) {}
  Json(Object members) : value_(std::move(members)) {}
  template <typename T>
  Json(const std::optional<T>& maybe) : Json(maybe ? Json(*maybe) : Json()) {}

  /// Any bytes, without loss: a string if they are UTF-8, else `{"base64": "..."}`.
  static Json from_bytes(std::string_view bytes);

  /// The value if it is of that type, else null.
  const bool* if_bool() const { return std::get_if<bool>(&value_); }
  const std::int64_t* if_integer() const { return std::get_if<std::int64_t>(&value_); }
  const std::string* if_string() const { return std::get_if<std::string>(&value_); }
  const Array* if_array() const { return std::get_if<Array>(&value_); }
  const Object* if_object() const { return std::get_if<Object>(&value_); }
  Array* if_array() { return std::get_if<Array>(&value_); }
  Object* if_object() { return std::get_if<Object>(&value_); }
  std::optional<double> if_number() const;
  std::optional<std::string> if_bytes() const;  ///< The inverse of `from_bytes`.
  bool is_null() const { return value_.index() == 0; }

  /// For values whose shape is known: false, 0 or empty if the type is another.
  bool flag() const;
  std::int64_t integer() const;
  std::string_view text() const;
  const Array& items() const;
  const Object& members() const;

  /// The member of that name, or null.
  const Json& operator[](std::string_view key) const;

  /// The value as that type; an empty one if it was of another.
  template <typename T>
  T& hold() {
    return std::holds_alternative<T>(value_) ? std::get<T>(value_) : value_.emplace<T>();
  }

  /// Appends a member, making an object of null.
  Json& add(std::string key, Json value);

  /// "a string", "a list" and so on, for messages.
  std::string_view type_name() const;

  /// One line. Bytes that are not UTF-8 become U+FFFD; control characters are escaped, also DEL and C1.
  std::string dump() const;
  void dump_to(std::string& out) const;

  /// Indented, with short lists of plain values on one line.
  std::string pretty() const;

  bool operator==(const Json& other) const;

 private:
  std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, Array, Object> value_;
};

/// Itself and all within it.
std::size_t count_values(const Json& json);

constexpr std::size_t max_json_depth = 32;
constexpr std::size_t max_item_values = 250'000;
constexpr std::size_t max_item_text = std::size_t{16} << 20;

/// Takes the items of one list as they are read, so that a large document is never in memory as a tree.
struct JsonStream {
  std::string_view key;  ///< The list is the document itself, or this member of it.
  /// `document` holds the members read so far. The list is left empty in the result. False stops the parse.
  std::function<bool(const Json& item, const Json& document)> take;
  std::function<bool(std::size_t index)> wants;  ///< If set, the other items are passed over, which is much quicker.
  bool bounded = false;  ///< Refuses an item that, with the document around it, has more values or text than above.
};

/// Allows comments and a byte-order mark. An error gives line and column.
Result<Json> parse_json(std::string_view text, const JsonStream& stream = {});

}  // namespace schedulerd
