#include "daemon/host/log.hpp"

#include <fmt/core.h>
#include <spdlog/sinks/ansicolor_sink.h>
#include <sys/stat.h>
#include <syslog.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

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
    terminal_.set_pattern("%Y-%m-%d %T.%e %^%-7l%$ %v");
    if (std::getenv("NO_COLOR")) terminal_.set_color_mode(spdlog::color_mode::never);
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
    terminal_.log({line.time, {}, {}, levels.at(static_cast<std::size_t>(line.level)), line.text});
  }

  const bool to_journal_ = stderr_is_journal();
  spdlog::sinks::ansicolor_stderr_sink_st terminal_;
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

void log(Level level, std::string text, std::string job, std::int64_t run) {
  if (level < least_level) return;
  log_writer().add({std::chrono::system_clock::now(), level, std::move(text), std::move(job), run});
}

void flush_log() { log_writer().flush(); }

}  // namespace schedulerd
