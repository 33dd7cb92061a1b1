#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "common/engine/changes.hpp"
#include "daemon/host/loop.hpp"
#include "daemon/host/timer.hpp"

namespace schedulerd {

/// Tells the clients that wait what happens: records once they are stored, notices, and new output.
class Feed {
 public:
  /// Its callbacks may not subscribe or unsubscribe. Each may be empty.
  struct Subscriber {
    std::function<void(const StoredRecord&)> record;
    std::function<void(const Notice&)> notice;
    Callback output;
  };
  using Subscribers = std::multimap<RunId, const Subscriber*>;
  static constexpr RunId everything = 0;

  class Subscription {
   public:
    Subscription(Feed& feed, RunId run, const Subscriber& subscriber);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

   private:
    Feed& feed_;
    Subscribers::iterator place_;
  };

  Feed(Loop& loop, std::string output_directory) : loop_(loop), output_directory_(std::move(output_directory)) {}

  bool wants(RunId run) const { return subscribers_.contains(everything) || subscribers_.contains(run); }
  void publish(const StoredRecord& record) const;
  /// Also logs it.
  void publish(Notice notice) const;

  /// Is slow the first time, so call it at the start, once the runner has made the folder.
  void watch_output();

 private:
  void await_output();
  void each(RunId run, const std::function<void(const Subscriber&)>& visit) const;

  Loop& loop_;
  std::string output_directory_;
  Subscribers subscribers_;
  std::optional<Watch> output_watch_;
  Timer output_rest_{loop_, [this] { await_output(); }};
  int output_followers_ = 0;
};

}  // namespace schedulerd
