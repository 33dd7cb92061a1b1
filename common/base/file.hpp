#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "common/base/result.hpp"

namespace schedulerd {

/// Owns a file descriptor. A negative one is "none", so the result of a system call can be wrapped and then tested.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

/// An empty string with room for `size` bytes. A large one has its pages at once, which is quicker than one by one.
std::string string_with_room(std::size_t size);

/// Everything up to the end of the file, or an error if that is more than `limit` bytes. `name` is for messages.
Result<std::string> read_all(int descriptor, std::string_view name, std::size_t limit);
Result<std::string> read_file(const std::string& path, std::size_t limit);

/// The `stable_hash` of what `read_all` would give, without the memory for it.
Result<std::uint64_t> hash_all(int descriptor, std::string_view name, std::size_t limit);

/// Writes all of `bytes` to a blocking descriptor.
Status write_all(int descriptor, std::string_view bytes);

}  // namespace schedulerd
