#include "daemon/host/inotify.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>

namespace schedulerd {

std::vector<FileEvent> read_file_events(int inotify) {
  alignas(inotify_event) std::array<char, 16384> buffer;
  const ssize_t size = ::read(inotify, buffer.data(), buffer.size());
  std::vector<FileEvent> events;
  for (ssize_t offset = 0; offset < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(&buffer.at(offset));
    events.push_back({event->wd, event->len > 0 ? event->name : ""});
    offset += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
  }
  return events;
}

}  // namespace schedulerd
