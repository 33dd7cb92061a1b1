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

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace schedulerd {
namespace {

Error too_large(std::string_view name, std::size_t limit) {
  return {fmt::format("{} is larger than {} bytes", printable(name), limit)};
}

Status read_pieces(int descriptor, std::string_view name, std::size_t limit, const auto& take) {
  std::array<char, 65536> piece;
  for (std::size_t total = 0; total <= limit;) {
    const ssize_t count = ::read(descriptor, piece.data(), piece.size());
    if (count == 0) return {};
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return os_error("read " + printable(name));
    take(std::string_view{piece.data(), static_cast<std::size_t>(count)});
    total += count;
  }
  return too_large(name, limit);
}

}  // namespace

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
  struct stat about {};
  const std::size_t expected = ::fstat(descriptor, &about) == 0 ? about.st_size : 0;
  if (expected > limit) return too_large(name, limit);
  std::string bytes = string_with_room(expected);
  const Status read = read_pieces(descriptor, name, limit, [&](std::string_view piece) { bytes += piece; });
  if (!read) return read.error();
  return bytes;
}

Result<std::uint64_t> hash_all(int descriptor, std::string_view name, std::size_t limit) {
  XXH3_state_t state;
  XXH3_64bits_reset(&state);
  const auto add = [&](std::string_view piece) { XXH3_64bits_update(&state, piece.data(), piece.size()); };
  if (const Status read = read_pieces(descriptor, name, limit, add); !read) return read.error();
  return XXH3_64bits_digest(&state);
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
