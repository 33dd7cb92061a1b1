#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "daemon/control/request.hpp"
#include "daemon/host/stream.hpp"

namespace schedulerd {

/// One request and the way back to its sender. It gets one response: `reply`, `refuse`, or `write` and `finish`.
class Call {
 public:
  /// The response is sent between `before` and `after`, which place it on its line.
  Call(Stream& stream, uid_t uid, Request& request, std::string_view before, std::string_view after)
      : stream_(stream), uid_(uid), request_(request), before_(before), after_(after) {}

  uid_t uid() const { return uid_; }  ///< The kernel vouches for it.
  const std::string& method() const { return request_.method; }
  Json& params() { return request_.params; }
  /// Notifications may be sent only if the response has its line to itself.
  bool in_batch() const { return after_.empty(); }
  bool answered() const { return answered_; }
  Stream& stream() { return stream_; }

  void reply(const Json& result);
  /// Part of a result may have left already. Then the connection is closed instead.
  void refuse(const Refusal& refusal);
  void notify(std::string_view method, const Json& params);

  /// Adds to the text of a large result, and waits while the client is behind.
  Task<> write(std::string_view text);
  void finish(std::string_view text);
  /// Both, for a result whose text is large and at hand.
  Task<> reply_at_length(std::string_view text);

 private:
  void append(std::string_view member, std::string_view text);
  void send_pending();

  Stream& stream_;
  uid_t uid_;
  Request& request_;
  std::string_view before_;
  std::string_view after_;
  std::string pending_;
  bool answered_ = false;
};

/// Builds the text that `ListReply::add` takes.
void append_item(std::string& items, const Json& item);

/// A result that is, or ends in, a list too long to hold.
class ListReply {
 public:
  explicit ListReply(Call& call, std::string opening = "[", std::string closing = "]")
      : call_(call), text_(std::move(opening)), closing_(std::move(closing)) {}

  /// `items` is the text of one item, of several with commas between them, or of none.
  Task<> add(std::string items);
  /// `more` goes after the closing, for what is known only at the end.
  void finish(std::string_view more = "") { call_.finish((empty_ ? text_ : "").append(closing_).append(more)); }

 private:
  Call& call_;
  std::string text_;  ///< What goes before the next item.
  std::string closing_;
  bool empty_ = true;
};

}  // namespace schedulerd
