#include "daemon/runner/endings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <limits>
#include <tuple>

#include "common/protocol/messages.hpp"
#include "daemon/runner/system.hpp"

namespace schedulerd::runner {

// For each ending the file holds two messages: a `Hello` with its run, and its `Ended`. A seal is a last `Hello`
// with no run. Nothing here is synced, so a seal names its boot and counts only in that.

Endings::Endings(std::string path) : path_(std::move(path)) {
  const auto bytes = read_file(path_, std::numeric_limits<std::size_t>::max());
  if (!bytes) return;
  protocol::MessageReader reader;
  reader.feed(*bytes);
  KnownRun run;
  for (auto message = reader.next(); message && *message; message = reader.next()) {
    if (auto* hello = std::get_if<protocol::Hello>(&**message)) {
      seal_ = hello->incarnation;
      if (!hello->runs.empty()) run = hello->runs[0];
    }
    if (auto* ended = std::get_if<protocol::Ended>(&**message); ended && ended->key == run.key) {
      kept_[run.key] = {run, std::move(ended->ending), true};
      file_size_ = bytes->size() - reader.unread();
    }
  }
  saved_ = kept_.size();
}

void Endings::add(const KnownRun& run, Ending ending) { kept_[run.key] = {run, std::move(ending)}; }

void Endings::forget(RunKey key) {
  const auto gone = kept_.extract(key);
  if (gone.empty() || !gone.mapped().saved || --saved_ > 0) return;
  ::unlink(path_.c_str());
  file_size_ = 0;
}

bool Endings::save() {
  if (saved_ == kept_.size()) return true;
  const Descriptor file = open_at_end();
  // If the state directory has been removed, no daemon will ever ask.
  if (!file) return errno == ENOENT;
  for (auto& [key, kept] : kept_) {
    if (kept.saved) continue;
    std::string bytes;
    protocol::encode(protocol::Hello{.runs = {kept.run}}, bytes);
    protocol::encode(protocol::Ended{key, kept.ending}, bytes);
    if (!write_all(file.get(), bytes)) return false;
    file_size_ += bytes.size();
    kept.saved = true;
    ++saved_;
  }
  return true;
}

void Endings::seal(const std::string& incarnation) {
  if (!save()) return;
  std::string bytes;
  protocol::encode(protocol::Hello{.incarnation = boot_id() + incarnation}, bytes);
  std::ignore = write_all(open_at_end().get(), bytes);
}

std::optional<std::string> Endings::unseal() {
  const std::string boot = boot_id();
  if (seal_.empty() || !open_at_end() || boot.empty() || !seal_.starts_with(boot)) return std::nullopt;
  return std::exchange(seal_, {}).substr(boot.size());
}

/// Cuts off whatever follows the last whole ending.
Descriptor Endings::open_at_end() const {
  Descriptor file{::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)};
  return file && ::ftruncate(file.get(), static_cast<off_t>(file_size_)) == 0 ? std::move(file) : Descriptor{};
}

}  // namespace schedulerd::runner
