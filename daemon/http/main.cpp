// Makes the one request that the runner has put on standard input. The runner sees to its user and its timeout.

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "common/base/file.hpp"
#include "common/protocol/messages.hpp"
#include "daemon/http/request.hpp"
#include "daemon/http/transfer.hpp"

namespace schedulerd::http {
namespace {

Result<HttpRequest> read_request() {
  const auto bytes = read_all(STDIN_FILENO, "the request", 1 << 30);
  if (!bytes) return bytes.error();
  auto request = protocol::decode_request(*bytes);
  return request ? complete(*std::move(request)) : request;
}

}  // namespace
}  // namespace schedulerd::http

int main() {
  using namespace schedulerd;
  const auto request = http::read_request();
  const http::Transfer done = request ? http::transfer(*request) : http::Transfer{request.error()};
  if (done.status) return 0;
  fmt::print(stderr, "{}{}{}\n", done.line_open ? "\n" : "", protocol::http_failure_prefix,
             done.status.error().message);
  return 1;
}
