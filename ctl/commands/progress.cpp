#include "ctl/commands/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdio>

namespace schedulerd::ctl {

Progress::Progress(std::string activity)
    : activity_(std::move(activity)),
      terminal_(Terminal::of(STDERR_FILENO)),
      start_(read_clocks().uptime),
      quiet_since_(start_) {}

void Progress::tick() {
  constexpr std::array spinner{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
  const Uptime now = read_clocks().uptime;
  if (!terminal_.columns || !line_is_free_ || now - quiet_since_ < 1s) return;
  const std::string line =
      fmt::format("{} {} {}", spinner.at(ticks_++ % spinner.size()),
                  format_duration(std::chrono::floor<std::chrono::seconds>(now - start_)), activity_);
  std::fprintf(stderr, "\r%s\x1b[K", terminal_.paint(Tone::faint, cut_to(line, *terminal_.columns - 1)).c_str());
  drawn_ = true;
}

void Progress::make_way(std::string_view text) {
  erase();
  line_is_free_ = text.ends_with('\n');
  quiet_since_ = read_clocks().uptime;
}

void Progress::erase() {
  if (std::exchange(drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace schedulerd::ctl
