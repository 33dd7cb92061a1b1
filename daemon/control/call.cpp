#include "daemon/control/call.hpp"

#include <fmt/core.h>

namespace schedulerd {
namespace {

constexpr std::size_t reply_piece_bytes = 32 << 10;

}  // namespace

void Call::reply(const Json& result) { finish(result.dump()); }

void Call::refuse(const Refusal& refusal) {
  if (answered_) return stream_.close();
  append("error", to_json(refusal).dump());
  finish("");
}

void Call::notify(std::string_view method, const Json& params) {
  stream_.send(fmt::format(R"({{"jsonrpc":"2.0","method":"{}","params":{}}})", method, params.dump()) + '\n');
}

Task<> Call::write(std::string_view text) {
  append("result", text);
  if (pending_.size() < reply_piece_bytes) co_return;
  send_pending();
  co_await stream_.drain();
}

void Call::finish(std::string_view text) {
  append("result", text);
  pending_.append("}").append(after_);
  send_pending();
}

Task<> Call::reply_at_length(std::string_view text) {
  for (; text.size() > reply_piece_bytes; text.remove_prefix(reply_piece_bytes)) {
    co_await write(text.substr(0, reply_piece_bytes));
  }
  finish(text);
}

void Call::append(std::string_view member, std::string_view text) {
  if (!std::exchange(answered_, true)) {
    pending_ = fmt::format(R"({}{{"jsonrpc":"2.0","id":{},"{}":)", before_, Json{request_.id}.dump(), member);
  }
  pending_.append(text);
}

void Call::send_pending() {
  if (request_.id) stream_.send(pending_);
  pending_.clear();
}

void append_item(std::string& items, const Json& item) {
  if (!items.empty()) items += ',';
  item.dump_to(items);
}

Task<> ListReply::add(std::string items) {
  if (items.empty()) co_return;
  co_await call_.write(text_ + items);
  text_ = ",";
  empty_ = false;
}

}  // namespace schedulerd
