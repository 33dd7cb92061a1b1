#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace schedulerd {

/// An expected failure, in words for the user.
struct Error {
  std::string message;  ///< What is wrong: lower case, no full stop.
  std::string remedy;   ///< What to do about it; may be empty.

  /// The same failure with `place` and a colon in front.
  [[nodiscard]] Error at(std::string_view place) const;

  /// The message, then the remedy indented on a line of its own.
  [[nodiscard]] std::string text() const;

  bool operator==(const Error&) const = default;
};

/// "cannot <action>: <what errno says>".
[[nodiscard]] Error os_error(std::string_view action);

/// A value, or the reason why there is none. Reading the wrong side throws.
template <typename T>
class [[nodiscard]] Result {
 public:
  template <typename U = T>
  requires std::is_convertible_v<U, T> Result(U&& value)  // NOLINT(bugprone-forwarding-reference-overload)
      : state_(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

/// Success, or the reason for a failure.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_; }
  const Error& error() const { return error_.value(); }

 private:
  std::optional<Error> error_;
};

}  // namespace schedulerd
