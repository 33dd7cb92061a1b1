#include "daemon/host/log.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <spdlog/pattern_formatter.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <tuple>
#include <vector>

#include "common/base/file.hpp"
#include "common/base/text.hpp"
#include "common/base/time.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_unwritten_bytes = 4 << 20;

struct LogLine {
  std::chrono::system_clock::time_point time;
  Level level;
  std::string text;
  std::string job;
  std::int64_t run;
};

bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat about {};
  return stream && ::fstat(STDERR_FILENO, &about) == 0 && stream == fmt::format("{}:{}", about.st_dev, about.st_ino);
}

void write_to_journal(const LogLine& line) {
  constexpr std::array priorities{LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERR};
  // A null format ends the list of fields.
  ::sd_journal_send("MESSAGE=%s", line.text.c_str(), "PRIORITY=%d", priorities.at(static_cast<std::size_t>(line.level)),
                    "SYSLOG_IDENTIFIER=schedulerd", line.job.empty() ? nullptr : "JOB=%s", line.job.c_str(),
                    line.run == 0 ? nullptr : "RUN=%s", std::to_string(line.run).c_str(), nullptr);
}

/// spdlog's own queue takes megabytes up front, and its thread wakes every ten seconds.
class LogWriter {
 public:
  LogWriter() {
    std::thread{[this] { serve(); }}.detach();
  }

  void add(LogLine line) {
    const std::lock_guard lock{mutex_};
    if (unwritten_bytes_ > max_unwritten_bytes) {
      ++dropped_;
      return;
    }
    unwritten_bytes_ += sizeof line + line.text.size();
    lines_.push_back(std::move(line));
    changed_.notify_all();
  }

  void flush() {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, 1s, [this] { return lines_.empty() && !writing_; });
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock{mutex_};
    while (true) {
      writing_ = false;
      changed_.notify_all();
      changed_.wait(lock, [this] { return !lines_.empty(); });
      writing_ = true;
      std::vector<LogLine> lines = std::exchange(lines_, {});
      unwritten_bytes_ = 0;
      if (dropped_ > 0) {
        lines.push_back({std::chrono::system_clock::now(), Level::warning,
                         "dropped " + counted(std::exchange(dropped_, 0), "line") + ": the log was not being read"});
      }
      lock.unlock();
      for (const LogLine& line : lines) write(line);
      lock.lock();
    }
  }

  void write(const LogLine& line) {
    if (to_journal_) return write_to_journal(line);
    constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    constexpr std::array colours{"\33[36m", "\33[32m", "\33[1;33m", "\33[1;31m"};
    const auto level = static_cast<std::size_t>(line.level);
    const spdlog::details::log_msg message{line.time, {}, {}, levels.at(level), line.text};
    spdlog::memory_buf_t buffer;
    formatter_.format(message, buffer);
    std::string text{buffer.data(), buffer.size()};
    if (in_colour_) text.insert(message.color_range_end, "\33[m").insert(message.color_range_start, colours.at(level));
    // spdlog's sinks write through stdio, whose lock a stuck write would hold while `exit` waits for it.
    std::ignore = write_all(STDERR_FILENO, text);
  }

  const bool to_journal_ = stderr_is_journal();
  const bool in_colour_ = ::isatty(STDERR_FILENO) == 1 && std::getenv("NO_COLOR") == nullptr;
  spdlog::pattern_formatter formatter_{"%Y-%m-%d %T.%e %^%-7l%$ %v"};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<LogLine> lines_;
  std::size_t unwritten_bytes_ = 0;
  std::int64_t dropped_ = 0;
  bool writing_ = false;
};

LogWriter& log_writer() {
  // Never destroyed: its thread may still be stuck in a write when the program ends.
  static auto* const writer = new LogWriter;
  return *writer;
}

std::atomic<Level> least_level = Level::info;

}  // namespace

void set_log_level(Level least) {
  least_level = least;
  log_writer();  // Threads may be hard to come by later.
}

std::string on_one_line(std::string text) {
  absl::StrReplaceAll({{"\n  ", "; "}}, &text);
  return text;
}

void log(Level level, std::string text, std::string job, std::int64_t run) {
  if (level < least_level) return;
  log_writer().add({std::chrono::system_clock::now(), level, on_one_line(std::move(text)), std::move(job), run});
}

void flush_log() { log_writer().flush(); }

}  // namespace schedulerd
