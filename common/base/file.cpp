#include "common/base/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>

#include "common/base/text.hpp"

namespace schedulerd {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

std::string string_with_room(std::size_t size) {
  constexpr std::size_t block = 64 << 10;
  std::string bytes;
  bytes.reserve(size);
  void* start = bytes.data();
  if (std::align(block, block, start, size)) ::madvise(start, size, MADV_POPULATE_WRITE);
  return bytes;
}

Result<std::string> read_all(int descriptor, std::string_view name, std::size_t limit) {
  const auto too_large = [&] { return Error{fmt::format("{} is larger than {} bytes", printable(name), limit)}; };
  struct stat about {};
  const std::size_t expected = ::fstat(descriptor, &about) == 0 ? about.st_size : 0;
  if (expected > limit) return too_large();
  std::string bytes = string_with_room(expected);
  std::array<char, 65536> chunk;
  while (true) {
    const ssize_t count = ::read(descriptor, chunk.data(), chunk.size());
    if (count == 0) return bytes;
    if (count < 0 && errno != EINTR) return os_error("read " + printable(name));
    if (count > 0) bytes.append(chunk.data(), count);
    if (bytes.size() > limit) return too_large();
  }
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY)};
  if (!file) return os_error("read " + printable(path));
  return read_all(file.get(), path, limit);
}

Status write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return os_error("write");
    if (count > 0) bytes.remove_prefix(count);
  }
  return {};
}

}  // namespace schedulerd
