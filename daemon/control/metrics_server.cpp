#include "daemon/control/metrics_server.hpp"

#include <fmt/core.h>

namespace schedulerd {
namespace {

constexpr std::size_t max_scrapers = 16;
constexpr std::size_t max_header_bytes = 16 << 10;

Task<> respond(Stream& stream, std::string_view status, std::vector<std::string> body) {
  std::size_t length = 0;
  for (const std::string& piece : body) length += piece.size();
  stream.send(
      fmt::format("HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
                  "Content-Length: {}\r\nConnection: close\r\n\r\n",
                  status, length));
  for (const std::string& piece : body) {
    stream.send(piece);
    co_await stream.drain();
  }
}

Task<> decline(Stream& stream, std::string_view status, const std::string& why) {
  return respond(stream, status, {why + '\n'});
}

}  // namespace

Status MetricsServer::listen(const std::string& host, int port) {
  auto socket = listen_on_port(host, port);
  if (!socket) return socket.error();
  listener_.emplace(
      loop_, *std::move(socket), [this](Descriptor client) { loop_.spawn(serve(std::move(client))); }, [] {});
  return {};
}

Task<> MetricsServer::serve(Descriptor socket) {
  if (open_.size() == max_scrapers) {
    open_.front()->close();
    open_.pop_front();
  }
  Stream stream{loop_, std::move(socket)};
  const auto leave = [this](Stream* leaving) { open_.remove(leaving); };
  const std::unique_ptr<Stream, decltype(leave)> membership{open_.emplace_back(&stream), leave};

  std::string header;
  while (header.find("\n\r\n") == std::string::npos && header.find("\n\n") == std::string::npos) {
    const bool more = co_await stream.receive(header);
    if (!more || header.size() > max_header_bytes) co_return;
  }
  if (!header.starts_with("GET /metrics ") && !header.starts_with("GET /metrics?")) {
    co_return co_await decline(stream, "404 Not Found", "try GET /metrics");
  }
  auto pass = co_await rendering_.enter();
  if (stream.gone()) co_return;
  auto text = co_await render_();
  pass.reset();
  if (!text) co_return co_await decline(stream, "503 Service Unavailable", text.error().message);
  co_await respond(stream, "200 OK", *std::move(text));
}

}  // namespace schedulerd
