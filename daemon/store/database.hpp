#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/base/result.hpp"
#include "common/base/time.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace schedulerd {

/// Thrown by all of this file, so that a transaction reads as its statements. It never leaves the folder.
struct SqlError : std::runtime_error {
  SqlError(int result, const std::string& message) : std::runtime_error(message), code(result) {}
  int code;  ///< One of SQLite's primary result codes.
};

/// "cannot <action> <path>: <why>", with the remedy that suits the fault.
Error store_error(const SqlError& error, std::string_view action, std::string_view path);

/// One use of a prepared statement. Parameters are bound, and columns read, from left to right.
class Query {
 public:
  explicit Query(sqlite3_stmt* statement) : statement_(statement) {}

  template <typename... Values>
  Query& bind(const Values&... values) {
    (bind_next(values), ...);
    return *this;
  }

  /// Moves to the next row; false if there is none.
  bool next();

  template <typename... Values>
  void read(Values&... values) {
    (read_next(values), ...);
  }
  template <typename Value>
  Value get() {
    Value value{};
    read_next(value);
    return value;
  }
  bool at_null() const;

 private:
  template <typename Value>
  void bind_next(const Value& value) {
    if constexpr (std::is_convertible_v<Value, std::string_view>) {
      bind_text(value);
    } else if constexpr (std::is_same_v<Value, Instant>) {
      bind_integer(value.time_since_epoch().count());
    } else if constexpr (std::is_same_v<Value, Duration>) {
      bind_integer(value.count());
    } else {
      bind_integer(static_cast<std::int64_t>(value));
    }
  }
  template <typename Value>
  void bind_next(const std::optional<Value>& value) {
    if (value) return bind_next(*value);
    ++parameter_;
  }

  template <typename Value>
  void read_next(Value& value) {
    if constexpr (std::is_assignable_v<Value&, std::string_view>) {
      value = read_text();
    } else if constexpr (std::is_same_v<Value, Instant>) {
      value = Instant{Duration{read_integer()}};
    } else {
      value = static_cast<Value>(read_integer());
    }
  }
  template <typename Value>
  void read_next(std::optional<Value>& value) {
    value.reset();
    if (!at_null()) return read_next(value.emplace());
    ++column_;
  }

  void bind_integer(std::int64_t number);
  void bind_text(std::string_view text);
  std::int64_t read_integer();
  std::string_view read_text();  ///< Valid until the next row.

  struct Reset {
    void operator()(sqlite3_stmt* statement) const;
  };
  std::unique_ptr<sqlite3_stmt, Reset> statement_;
  int parameter_ = 0;
  int column_ = 0;
};

/// A connection, for one thread at a time. It keeps its statements prepared.
class Database {
 public:
  /// `flags` and `vfs` are those of `sqlite3_open_v2`.
  Database(std::string path, int flags, const char* vfs = nullptr);

  const std::string& path() const { return path_; }
  sqlite3* handle() const { return connection_.get(); }

  /// Several statements, or a pragma, without results.
  void execute(const std::string& script) const;

  /// The same SQL must not be in use already.
  template <typename... Values>
  Query query(std::string_view sql, const Values&... values) {
    Query query{prepared(sql)};
    query.bind(values...);
    return query;
  }

  template <typename... Values>
  void run(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
  }

  /// The first column of the first row.
  template <typename Value, typename... Values>
  std::optional<Value> first(std::string_view sql, const Values&... values) {
    Query rows = query(sql, values...);
    return rows.next() ? rows.get<std::optional<Value>>() : std::nullopt;
  }

  /// Throws unless `result` is SQLITE_OK.
  void check(int result) const;

 private:
  struct Close {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  sqlite3_stmt* prepared(std::string_view sql);

  std::string path_;
  std::unique_ptr<sqlite3, Close> connection_;
  absl::flat_hash_map<std::string, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

/// Rolls back unless it was committed.
class Transaction {
 public:
  enum class Kind { read, write };
  Transaction(Database& database, Kind kind);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
};

/// What `read` makes of one snapshot of the store, or the reason why it could not.
template <typename Read>
Result<std::invoke_result_t<Read>> read_snapshot(Database& database, const Read& read) {
  try {
    const Transaction snapshot{database, Transaction::Kind::read};
    return read();
  } catch (const SqlError& error) {
    return store_error(error, "read", database.path());
  }
}

}  // namespace schedulerd
