#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/base/json.hpp"
#include "common/job/read.hpp"

namespace schedulerd {

/// The reading of one job, `defaults` object or settings file.
struct Reading {
  const ReadContext& context;
  Problems& problems;
  bool frozen = false;  ///< The text came from `freeze`: it is taken as it stands, with no variables and no rules.
  std::size_t errors = 0;

  const Vocabulary& vocabulary() const;
};

/// A JSON value being read, which knows its place and so can report what is wrong with it. Must not outlive the value
/// that it came from.
class Value {
 public:
  Value(const Json& json, Reading& reading) : json_(json), reading_(reading) {}

  const Json& json() const { return json_; }
  Reading& reading() const { return reading_; }
  bool has(std::string_view key) const { return !json_[key].is_null(); }

  Value member(std::string_view key) const { return member(key, json_[key]); }
  Value member(std::string_view key, const Json& json) const { return {json, *this, key, std::nullopt}; }
  /// Null past the end of the list.
  Value item(std::size_t index) const;
  /// Another value in this one's place.
  Value holding(const Json& json) const { return {json, *parent_, key_, index_}; }

  /// Calls `take` with each item of a list or, if this is not one, with the value itself.
  template <typename Take>
  void for_each(const Take& take) const {
    if (!json_.if_array()) return take(*this);
    for (std::size_t i = 0; i < json_.items().size(); ++i) take(item(i));
  }

  /// The value cannot be read.
  std::nullopt_t fail(Error error) const;
  std::nullopt_t wrong_type(std::string_view expected, std::string remedy) const;
  void unknown_key(std::span<const std::string_view> known) const;
  /// The value can be read but is against a rule.
  void refuse(Error error) const;
  void warn(Error warning) const;

  template <typename T>
  std::optional<T> checked(Result<T> result) const {
    if (!result) return fail(result.error());
    return *std::move(result);
  }

  /// A string, with each `${NAME}` and `${NAME:default}` filled in. `example` is for the remedy.
  std::optional<std::string> filled_text(std::string_view example) const;

 private:
  Value(const Json& json, const Value& parent, std::string_view key, std::optional<std::size_t> index)
      : json_(json), reading_(parent.reading_), parent_(&parent), key_(key), index_(index) {}

  std::string path() const;
  void report(Severity severity, Error error) const;

  const Json& json_;
  Reading& reading_;
  const Value* parent_ = nullptr;
  std::string_view key_;
  std::optional<std::size_t> index_;
};

/// `"a", "b" or "c"`.
std::string one_of(std::span<const std::string_view> words);

/// A remedy for a word that is not among `known`: the nearest, or else `otherwise`.
std::string suggest(std::string_view word, std::span<const std::string_view> known, std::string otherwise);

template <typename Map>
std::vector<std::string_view> keys_of(const Map& map) {
  std::vector<std::string_view> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.emplace_back(entry.first);
  return keys;
}

}  // namespace schedulerd
