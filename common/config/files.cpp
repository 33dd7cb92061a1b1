#include "common/config/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <algorithm>
#include <filesystem>

#include "common/base/file.hpp"
#include "common/base/text.hpp"
#include "common/config/limits.hpp"

namespace schedulerd {
namespace {

namespace fs = std::filesystem;

bool is_on_read_only_mount(const std::string& path) {
  struct statvfs mount {};
  return ::statvfs(path.c_str(), &mount) == 0 && (mount.f_flag & ST_RDONLY) != 0;
}

bool others_can_write(const std::string& path, const struct stat& file) {
  if (file.st_uid != 0) return true;
  if (S_ISLNK(file.st_mode) || (S_ISDIR(file.st_mode) && (file.st_mode & S_ISVTX) != 0)) return false;
  if ((file.st_mode & S_IWOTH) != 0) return true;
  // With an access control list, the group's bits bound what it gives to anyone.
  return (file.st_mode & S_IWGRP) != 0 &&
         (file.st_gid != 0 || ::getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0);
}

Result<Descriptor> open_regular_file(const std::string& path) {
  Descriptor file{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) return os_error("read it");
  if (!S_ISREG(status.st_mode)) return Error{"it is not a regular file"};
  return file;
}

}  // namespace

Result<Words> list_job_files(const std::string& folder, Problems& problems) {
  Words paths;
  Words ignored;
  std::error_code error;
  for (fs::directory_iterator entry{folder, error}; !error && entry != fs::directory_iterator{};
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    // Where a mounted configuration keeps the versions that it swaps between.
    if (name.starts_with("..")) continue;
    (name.ends_with(".json") && !name.starts_with('.') ? paths : ignored).push_back(entry->path());
    if (paths.size() + ignored.size() > max_job_files)
      return Error{fmt::format("it has more than {} files", max_job_files)};
  }
  if (error && error != std::errc::no_such_file_or_directory) return Error{"cannot list it: " + error.message()};
  std::ranges::sort(paths);
  std::ranges::sort(ignored);
  for (std::string& path : ignored) {
    problems.push_back({.severity = Severity::warning,
                        .file = std::move(path),
                        .message = "this file is ignored",
                        .remedy = R"(the name of a job file ends in ".json" and does not start with a dot)"});
  }
  return paths;
}

std::uint64_t stamp_of(const std::string& path, Instant now) {
  struct stat file {};
  // File times are coarse, so a second write just after the first may not show.
  if (::stat(path.c_str(), &file) != 0 || Instant{1s * file.st_ctim.tv_sec} + 2s > now) return 0;
  return stable_hash(
      fmt::format("{} {} {} {} {}", file.st_dev, file.st_ino, file.st_size, file.st_ctim.tv_sec, file.st_ctim.tv_nsec));
}

Result<std::string> read_regular_file(const std::string& path, std::size_t limit) {
  const Result<Descriptor> file = open_regular_file(path);
  return file ? read_all(file->get(), "it", limit) : file.error();
}

bool has_hash(const std::string& path, std::size_t limit, std::uint64_t hash) {
  const Result<Descriptor> file = open_regular_file(path);
  const Result<std::uint64_t> found = file ? hash_all(file->get(), "it", limit) : file.error();
  return found && *found == hash;
}

Status RootOnlyCheck::check(const std::string& path, int links_left) {
  const fs::path whole = fs::absolute(path);
  if (const std::string parent = whole.parent_path(); parent != whole) {
    if (!folders_.contains(parent)) folders_.emplace(parent, check(parent, links_left));
    if (!folders_.at(parent)) return folders_.at(parent);
  }
  struct stat file {};
  // What is not there cannot be read either, which is reported then.
  if (::lstat(whole.c_str(), &file) != 0 || links_left == 0) return {};
  if (others_can_write(whole, file) && !is_on_read_only_mount(S_ISLNK(file.st_mode) ? whole.parent_path() : whole)) {
    return Error{fmt::format("{} is writable by someone other than root, who could then run anything as root",
                             printable(whole.string())),
                 "give it to root with chown, and take away others' write permission with chmod go-w"};
  }
  if (!S_ISLNK(file.st_mode)) return {};
  std::error_code no_link;
  const fs::path target = fs::read_symlink(whole, no_link);
  return no_link ? Status{} : check(whole.parent_path() / target, links_left - 1);
}

}  // namespace schedulerd
