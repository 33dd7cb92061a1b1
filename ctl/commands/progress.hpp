#pragma once

#include <string>
#include <string_view>

#include "common/base/time.hpp"
#include "ctl/render/terminal.hpp"

namespace schedulerd::ctl {

/// A line on stderr that shows a long wait going on. Draws nothing unless stderr is a terminal.
class Progress {
 public:
  explicit Progress(std::string activity);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  /// Call it often; the line appears after a quiet second.
  void tick();

  /// Call it before printing `text`. The line stays away for as long as that has left one unfinished.
  void make_way(std::string_view text = "\n");

 private:
  void erase();

  std::string activity_;
  Terminal terminal_;
  Uptime start_;
  Uptime quiet_since_;
  std::size_t ticks_ = 0;
  bool drawn_ = false;
  bool line_is_free_ = true;
};

}  // namespace schedulerd::ctl
