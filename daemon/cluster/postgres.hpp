#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/file.hpp"
#include "common/base/time.hpp"

struct pg_conn;
struct pg_result;

namespace schedulerd {

/// One row of a result, read from left to right. A null is empty, 0 or false.
class PostgresRow {
 public:
  explicit PostgresRow(pg_result* result) : result_(result) {}
  explicit operator bool() const { return result_ != nullptr; }

  std::string text();
  std::int64_t number();
  bool flag() { return text() == "t"; }

 private:
  friend class Postgres;
  struct Clear {
    void operator()(pg_result* result) const;
  };
  std::unique_ptr<pg_result, Clear> result_;
  int column_ = 0;
};

/// A connection for one thread, which it blocks, but never for long. Every failure throws `std::runtime_error`, with a
/// message that has no password; the connection must then be opened again.
class Postgres {
 public:
  /// A server that is silent for this long counts as gone.
  static constexpr Duration patience = 3s;

  Postgres();

  /// Closes the connection that it had.
  void open(const std::string& connection_string);
  void close();

  /// Statements without parameters or results.
  void script(const std::string& sql);

  /// Sends a statement, which is prepared on first use; `sql` must be a constant. Read all of its rows with `next_row`.
  void send(const char* sql, const std::vector<std::string>& parameters = {});
  /// False after the last.
  PostgresRow next_row(Duration wait = patience);
  /// `send`, and the first row if there is one.
  PostgresRow run(const char* sql, const std::vector<std::string>& parameters = {});

  /// Waits for `nudge`, or until `longest` has passed, or for a notification that `is_wanted`; for that no sooner than
  /// after `shortest`.
  void idle(Duration shortest, Duration longest, const std::function<bool(std::string_view payload)>& is_wanted);

  // Any thread may call these two.
  void nudge() const;
  /// Makes what is under way fail, and all else until `open`.
  void abort();

 private:
  struct Finish {
    void operator()(pg_conn* connection) const;
  };

  void check(int success) const;
  /// False if the time has passed first.
  bool await(short events, Duration wait);
  PostgresRow next_result(Duration wait);
  void finish_command();

  std::unique_ptr<pg_conn, Finish> connection_;
  std::map<const char*, std::string> prepared_;
  Descriptor bell_;
  bool nudged_ = false;
  std::atomic<bool> aborted_ = false;
};

}  // namespace schedulerd
