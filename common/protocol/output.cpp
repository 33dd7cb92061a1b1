#include "common/protocol/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "common/base/file.hpp"
#include "common/base/text.hpp"

namespace schedulerd {
namespace {

constexpr std::int64_t header_size = sizeof(OutputHeader);

/// Where the byte at an offset lies in the file, and how many can follow it there without a jump.
struct Extent {
  std::int64_t position;
  std::int64_t length;
};

Extent locate(const OutputHeader& header, std::int64_t offset) {
  if (offset < header.head) return {header_size + offset, header.head - offset};
  const std::int64_t turned = header.ring > 0 ? (offset - header.head) % header.ring : 0;
  return {header_size + header.head + turned, header.ring - turned};
}

/// The first offset from `offset` on whose byte is still kept.
std::int64_t first_kept(const OutputHeader& header, std::int64_t offset) {
  return offset < header.head ? offset : std::max(offset, header.claimed - header.ring);
}

bool read_header(int file, OutputHeader& header) { return ::pread(file, &header, header_size, 0) == header_size; }

bool write_header(int file, const OutputHeader& header) {
  return ::pwrite(file, &header, header_size, 0) == header_size;
}

}  // namespace

std::string output_directory(const std::string& state_directory) { return state_directory + "/output"; }

std::string output_path(const std::string& state_directory, RunKey key) {
  return fmt::format("{}/{}.{}", output_directory(state_directory), key.id, key.attempt);
}

std::int64_t output_file_size(std::int64_t output_bytes, std::int64_t limit) {
  return output_bytes > 0 ? header_size + std::min(output_bytes, limit) : 0;
}

Result<OutputPiece> read_output(const std::string& path, std::int64_t offset, std::size_t most) {
  const auto failure = [&] { return os_error("read " + printable(path)); };
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file && errno != ENOENT) return failure();
  OutputHeader header;
  if (!file || !read_header(file.get(), header)) return OutputPiece{.next = offset};
  if (std::min({header.head, header.ring, header.claimed, header.written}) < 0) {
    return Error{printable(path) + " is damaged"};
  }
  struct stat about {};
  if (::fstat(file.get(), &about) != 0) return failure();

  const std::int64_t end = std::max(header.written, about.st_size - header_size);
  const std::int64_t from = first_kept(header, offset);
  const Extent extent = locate(header, from);
  std::string bytes(std::clamp<std::int64_t>(std::min(end - from, extent.length), 0, most), '\0');
  const ssize_t count = ::pread(file.get(), bytes.data(), bytes.size(), extent.position);
  if (count < 0 || !read_header(file.get(), header)) return failure();
  bytes.resize(count);

  const std::int64_t intact = first_kept(header, from);
  bytes.erase(0, intact - from);
  const std::int64_t next = intact + std::ssize(bytes);
  if (intact > offset) bytes.insert(0, fmt::format("\n[schedulerd: {} cut]\n", counted(intact - offset, "byte")));
  return OutputPiece{std::move(bytes), next};
}

OutputWriter::OutputWriter(std::string path, std::int64_t limit)
    : path_(std::move(path)), header_{.head = limit / 2, .ring = limit - limit / 2} {}

Status OutputWriter::append(std::string_view bytes) {
  const std::int64_t end = size_ + std::ssize(bytes);
  const Descriptor file{::open(path_.c_str(), O_WRONLY | O_CLOEXEC | (size_ == 0 ? O_CREAT | O_TRUNC : 0), 0600)};
  Status status;
  if (!file || !store(file.get(), bytes)) {
    status = os_error("store the output");
    if (header_.claimed == 0 || size_ < header_.head) header_.head = size_;
    header_.ring = 0;
    header_.claimed = end;
  }
  size_ = end;
  if (header_.claimed > 0) {
    header_.written = end;
    write_header(file.get(), header_);
  }
  return status;
}

bool OutputWriter::store(int file, std::string_view bytes) {
  const std::int64_t end = size_ + std::ssize(bytes);
  if (end > header_.head + header_.ring) header_.claimed = end;
  if ((size_ == 0 || header_.claimed > 0) && !write_header(file, header_)) return false;
  for (std::int64_t at = first_kept(header_, size_); at < end; at = first_kept(header_, at)) {
    const Extent extent = locate(header_, at);
    const ssize_t count = ::pwrite(file, &bytes[at - size_], std::min(extent.length, end - at), extent.position);
    if (count < 0) return false;
    at += count;
  }
  return true;
}

}  // namespace schedulerd
