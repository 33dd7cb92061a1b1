#include "daemon/cluster/postgres.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "common/base/text.hpp"
#include "daemon/cluster/libpq.hpp"

namespace schedulerd {
namespace {

/// libpq's complaints about a malformed string quote parts of it, which may be the password.
void check_syntax(const std::string& connection_string) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options{
      LIBPQ(PQconninfoParse)(connection_string.c_str(), nullptr), LIBPQ(PQconninfoFree)};
  if (!options) {
    throw std::runtime_error{R"(cluster.postgres is no connection string, such as "host=db dbname=schedulerd")"};
  }
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    const std::string_view keyword = option->keyword;
    const std::string_view value = option->val != nullptr ? option->val : "";
    if (keyword != "password" && absl::StrContains(absl::AsciiStrToLower(std::string{value}), "password=")) {
      throw std::runtime_error{
          fmt::format("in cluster.postgres, the value of {} runs into the password; "
                      "give each key a value, and put blanks between them",
                      keyword)};
    }
    // The rest of a password has been taken for something else.
    const bool is_address = keyword == "host" || keyword == "port" || keyword == "dbname";
    if (is_address && connection_string.starts_with("postgres") && value.find('@') != std::string_view::npos) {
      throw std::runtime_error{R"(in the URI of cluster.postgres, write "@" as %40 and "/" as %2F in a password)"};
    }
  }
}

[[noreturn]] void fail(std::string_view message) {
  throw std::runtime_error{printable(message.substr(0, message.find('\n')))};
}

}  // namespace

void PostgresRow::Clear::operator()(pg_result* result) const { LIBPQ(PQclear)(result); }

std::string PostgresRow::text() { return LIBPQ(PQgetvalue)(result_.get(), 0, column_++); }

std::int64_t PostgresRow::number() { return std::strtoll(text().c_str(), nullptr, 10); }

void Postgres::Finish::operator()(pg_conn* connection) const { LIBPQ(PQfinish)(connection); }

Postgres::Postgres() : bell_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!bell_) throw std::runtime_error{os_error("make an eventfd").message};
}

void Postgres::open(const std::string& connection_string) {
  close();
  aborted_ = false;
  check_syntax(connection_string);
  // What stands before the user's string is a default.
  const std::array keywords{"fallback_application_name",
                            "connect_timeout",
                            "keepalives_idle",
                            "keepalives_interval",
                            "keepalives_count",
                            "tcp_user_timeout",
                            "dbname",
                            "client_encoding",
                            static_cast<const char*>(nullptr)};
  const std::array<const char*, keywords.size()> values{
      "schedulerd", "3", "3", "1", "3", "6000", connection_string.c_str(), "UTF8"};
  connection_.reset(LIBPQ(PQconnectdbParams)(keywords.data(), values.data(), 1));
  check(LIBPQ(PQstatus)(connection_.get()) == CONNECTION_OK ? 1 : 0);
  LIBPQ(PQsetNoticeProcessor)
  (
      connection_.get(), [](void*, const char*) {}, nullptr);
  check(LIBPQ(PQsetnonblocking)(connection_.get(), 1) == 0 ? 1 : 0);
}

void Postgres::close() {
  connection_.reset();
  prepared_.clear();
}

void Postgres::check(int success) const {
  if (success == 0) fail(LIBPQ(PQerrorMessage)(connection_.get()));
}

bool Postgres::await(short events, Duration wait) {
  if (aborted_) fail("the connection was closed");
  const int socket = events != 0 ? LIBPQ(PQsocket)(connection_.get()) : -1;
  std::array<pollfd, 2> watched{{{socket, events, 0}, {bell_.get(), POLLIN, 0}}};
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(std::max(wait, 0us)).count();
  if (::poll(watched.data(), watched.size(), static_cast<int>(milliseconds)) == 0) return false;
  if (eventfd_t rings = 0; watched[1].revents != 0) nudged_ |= ::eventfd_read(bell_.get(), &rings) == 0;
  if (watched[0].revents != 0) check(LIBPQ(PQconsumeInput)(connection_.get()));
  return true;
}

PostgresRow Postgres::next_result(Duration wait) {
  const Uptime deadline = read_clocks().uptime + wait;
  while (true) {
    const int unsent = LIBPQ(PQflush)(connection_.get());
    check(unsent + 1);
    if (unsent == 0 && LIBPQ(PQisBusy)(connection_.get()) == 0) break;
    if (!await(unsent == 0 ? POLLIN : POLLIN | POLLOUT, deadline - read_clocks().uptime)) {
      fail("no answer for " + format_duration(wait));
    }
  }
  PostgresRow result{LIBPQ(PQgetResult)(connection_.get())};
  if (result && LIBPQ(PQresultStatus)(result.result_.get()) == PGRES_FATAL_ERROR) {
    fail(LIBPQ(PQresultErrorMessage)(result.result_.get()));
  }
  return result;
}

void Postgres::finish_command() {
  while (next_result(patience)) continue;
}

void Postgres::script(const std::string& sql) {
  check(LIBPQ(PQsendQuery)(connection_.get(), sql.c_str()));
  finish_command();
}

void Postgres::send(const char* sql, const std::vector<std::string>& parameters) {
  const auto [entry, is_new] = prepared_.try_emplace(sql, fmt::format("s{}", prepared_.size()));
  const char* name = entry->second.c_str();
  if (is_new) {
    check(LIBPQ(PQsendPrepare)(connection_.get(), name, sql, 0, nullptr));
    finish_command();
  }
  std::vector<const char*> values(parameters.size());
  std::ranges::transform(parameters, values.begin(), &std::string::c_str);
  const auto count = static_cast<int>(values.size());
  check(LIBPQ(PQsendQueryPrepared)(connection_.get(), name, count, values.data(), nullptr, nullptr, 0));
  check(LIBPQ(PQsetSingleRowMode)(connection_.get()));
}

PostgresRow Postgres::next_row(Duration wait) {
  while (PostgresRow result = next_result(wait)) {
    if (LIBPQ(PQresultStatus)(result.result_.get()) == PGRES_SINGLE_TUPLE) return result;
  }
  return PostgresRow{nullptr};
}

PostgresRow Postgres::run(const char* sql, const std::vector<std::string>& parameters) {
  send(sql, parameters);
  PostgresRow first = next_row();
  finish_command();
  return first;
}

void Postgres::idle(Duration shortest, Duration longest, const std::function<bool(std::string_view)>& is_wanted) {
  const Uptime start = read_clocks().uptime;
  for (bool notified = false; !std::exchange(nudged_, false);) {
    while (PGnotify* notification = LIBPQ(PQnotifies)(connection_.get())) {
      notified |= is_wanted(notification->extra);
      LIBPQ(PQfreemem)(notification);
    }
    const Duration left = start + (notified ? std::min(shortest, longest) : longest) - read_clocks().uptime;
    if (left <= 0us) return;
    await(notified ? 0 : POLLIN, left);
  }
}

void Postgres::nudge() const { ::eventfd_write(bell_.get(), 1); }

void Postgres::abort() {
  aborted_ = true;
  nudge();
}

}  // namespace schedulerd
