#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace schedulerd {

struct FileEvent {
  int watch = -1;    ///< Negative if events were lost.
  std::string name;  ///< Of the entry, if a folder is watched and the event is not about the folder itself.
};

/// Some of what waits on a non-blocking inotify descriptor.
std::vector<FileEvent> read_file_events(int inotify);

}  // namespace schedulerd
