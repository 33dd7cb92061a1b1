#pragma once

#include <algorithm>
#include <bitset>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "common/job/fields.hpp"
#include "common/job/value.hpp"

// The keys of an object are declared once, as a `Table` of fields. Each field joins a member of a struct to a *form*:
// a type that says, in static members, how such a value is written down.
//
//   std::optional<T> read(const Value&)   reports what is wrong, and then gives nothing
//   Json write(const T&)                  the inverse; null leaves the key out
//   Json schema()
//   kind, placeholder                     of its command-line option
//   void merge(T& below, T above)         optional: the value is laid over a default instead of replacing it
//   std::vector<FieldInfo> parts()        optional: the fields inside it that get options of their own

namespace schedulerd {

struct FieldInfo {
  std::string_view name;
  std::string_view help;
  std::string_view other_name;    ///< Another key that means the same.
  std::string_view other_option;  ///< A second name for its option.
  OptionKind kind = OptionKind::text;
  std::string_view placeholder;
  Json (*schema)() = nullptr;
  std::vector<FieldInfo> (*parts)() = nullptr;
};

template <typename Target>
struct Field : FieldInfo {
  void (*read)(const Value& value, Target& target) = nullptr;
  /// Null while the member is at its built-in default, and so is that of `below`, which it will be read over.
  Json (*write)(const Target& source, const Target& below) = nullptr;
};

/// Has at most 64 fields.
template <typename Target>
using Table = std::vector<Field<Target>>;

template <typename Form, typename T>
Json write_as(const T& value) {
  return Form::write(value);
}

template <typename Form, typename T>
Json write_as(const std::optional<T>& value) {
  return value ? Json(Form::write(*value)) : Json{};
}

/// A row of a table, for whichever struct has the member or inherits it.
template <typename Form, auto member>
struct Row {
  std::string_view name;
  std::string_view help;
  std::string_view other_name;
  std::string_view other_option;

  template <typename Target>
  operator Field<Target>() const {
    Field<Target> field{{name, help, other_name, other_option, Form::kind, Form::placeholder, Form::schema}};
    if constexpr (requires { Form::parts(); }) field.parts = Form::parts;
    field.read = read<Target>;
    field.write = write<Target>;
    return field;
  }

 private:
  template <typename Target>
  static void read(const Value& value, Target& target) {
    auto result = Form::read(value);
    if (!result) return;
    if constexpr (requires { &Form::merge; }) {
      Form::merge(target.*member, *std::move(result));
    } else {
      target.*member = *std::move(result);
    }
  }

  template <typename Target>
  static Json write(const Target& source, const Target& below) {
    static const Target standard{};
    const auto& value = source.*member;
    return value == standard.*member && value == below.*member ? Json{} : write_as<Form>(value);
  }
};

/// Reads each member of `object` into `target`, and reports unknown and repeated keys. The caller reads `other_keys`.
/// False if there was an error.
template <typename Target>
bool read_members(const Value& object, const Table<Target>& table, Target& target,
                  std::initializer_list<std::string_view> other_keys = {}) {
  const std::size_t errors_before = object.reading().errors;
  if (!object.json().if_object()) object.wrong_type("an object", "write its keys and values between { and }");
  std::bitset<64> seen;
  for (const Json::Member& member : object.json().members()) {
    if (member.second.is_null()) continue;
    const std::string_view key = member.first;
    const Value value = object.member(key, member.second);
    const auto field = std::find_if(table.begin(), table.end(), [&](const FieldInfo& candidate) {
      return candidate.name == key || (candidate.other_name == key && !key.empty());
    });
    const auto other = field == table.end() ? std::find(other_keys.begin(), other_keys.end(), key) : other_keys.begin();
    if (field == table.end() && other == other_keys.end()) {
      std::vector<std::string_view> known{other_keys};
      for (const FieldInfo& candidate : table) known.push_back(candidate.name);
      value.unknown_key(known);
      continue;
    }
    const std::size_t place = (field - table.begin()) + (other - other_keys.begin());
    if (seen[place]) {
      value.fail({"duplicate key", "keep one of the two"});
    } else if (field != table.end()) {
      field->read(value, target);
    }
    seen.set(place);
  }
  return object.reading().errors == errors_before;
}

template <typename Target>
Json write_members(const Table<Target>& table, const Target& source, const Target& below = {}) {
  Json::Object members;
  for (const Field<Target>& field : table) {
    if (Json value = field.write(source, below); !value.is_null()) members.emplace_back(field.name, std::move(value));
  }
  return members;
}

template <typename Target>
std::vector<FieldInfo> info_of(const Table<Target>& table) {
  return {table.begin(), table.end()};
}

/// The schema of an object that has these fields and no others.
Json object_schema(const std::vector<FieldInfo>& fields);

/// The form of a struct whose members are the fields of `table()`.
template <typename Target, const Table<Target>& (*table)()>
struct ObjectForm {
  static constexpr OptionKind kind = OptionKind::json;
  static constexpr std::string_view placeholder = "JSON";

  static std::optional<Target> read(const Value& value) {
    Target target{};
    return read_members(value, table(), target) ? std::optional{std::move(target)} : std::nullopt;
  }
  static Json write(const Target& source) { return write_members(table(), source); }
  static Json schema() { return object_schema(info_of(table())); }
};

}  // namespace schedulerd
