#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

/// Values as bytes, for two programs on one machine. A number is its memory. A text, list or struct is preceded by
/// its size in bytes, which is what lets a struct grow.
namespace schedulerd::protocol {

using WireSize = std::uint32_t;

/// A tuple of pointers to the members of `T` that are sent.
template <typename T>
constexpr auto fields = nullptr;

template <typename T>
concept WireStruct = !std::is_null_pointer_v<decltype(fields<T>)>;

template <typename T>
concept WireNumber = std::is_arithmetic_v<T> || std::is_enum_v<T> || requires {
  typename T::rep;
};

class WireWriter {
 public:
  explicit WireWriter(std::string& out) : out_(out) {}

  /// What `write` puts, with its size in front.
  void sized(auto write) {
    const std::size_t at = out_.size();
    put(WireSize{});
    write();
    const WireSize size = out_.size() - at - sizeof(WireSize);
    std::memcpy(&out_[at], &size, sizeof size);
  }

  void put(WireNumber auto number) { out_.append(reinterpret_cast<const char*>(&number), sizeof number); }

  void put(const std::string& text) {
    sized([&] { out_ += text; });
  }

  template <WireStruct T>
  void put(const T& whole) {
    sized([&] { std::apply([&](auto... member) { (put(whole.*member), ...); }, fields<T>); });
  }

  template <typename T>
  void put(const std::vector<T>& items) {
    sized([&] {
      for (const T& item : items) put(item);
    });
  }

  template <typename T>
  void put(const std::pair<T, T>& pair) {
    put(pair.first);
    put(pair.second);
  }

  template <typename T>
  void put(const std::optional<T>& maybe) {
    put(maybe.has_value());
    if (maybe) put(*maybe);
  }

  template <typename... T>
  void put(const std::variant<T...>& choice) {
    put(static_cast<std::uint8_t>(choice.index()));
    std::visit([this](const auto& chosen) { this->put(chosen); }, choice);
  }

 private:
  std::string& out_;
};

/// The inverse of `WireWriter`. Takes any bytes: read on, and ask at the end whether it `failed`.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view sized() {
    WireSize size = 0;
    get(size);
    return take(size);
  }

  void get(WireNumber auto& number) { std::ranges::copy(take(sizeof number), reinterpret_cast<char*>(&number)); }

  void get(bool& flag) {
    std::uint8_t byte = 0;
    get(byte);
    flag = byte != 0;
  }

  void get(std::string& text) { text = sized(); }

  template <WireStruct T>
  void get(T& whole) {
    WireReader inner{sized()};
    std::apply([&](auto... member) { ((inner.rest_.empty() ? void() : inner.get(whole.*member)), ...); }, fields<T>);
    failed_ |= inner.failed_;
  }

  template <typename T>
  void get(std::vector<T>& items) {
    WireReader inner{sized()};
    while (!inner.rest_.empty()) inner.get(items.emplace_back());
    failed_ |= inner.failed_;
  }

  template <typename T>
  void get(std::pair<T, T>& pair) {
    get(pair.first);
    get(pair.second);
  }

  template <typename T>
  void get(std::optional<T>& maybe) {
    bool present = false;
    get(present);
    if (present) get(maybe.emplace());
  }

  template <typename... T>
  void get(std::variant<T...>& choice) {
    std::uint8_t index = 0;
    get(index);
    failed_ |= index >= sizeof...(T);
    std::uint8_t candidate = 0;
    ((candidate++ == index ? get(choice.template emplace<T>()) : void()), ...);
  }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) {
      failed_ = true;
      return rest_ = {};
    }
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace schedulerd::protocol
