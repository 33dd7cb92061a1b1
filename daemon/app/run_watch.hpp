#pragma once

#include <list>
#include <map>
#include <optional>

#include "daemon/app/method.hpp"

namespace schedulerd {

/// Follows some runs to their final records, for one call.
class RunWatch {
 public:
  /// With `output`, `next_news` also ends when one of the runs writes.
  explicit RunWatch(const Session& session, bool output = false);

  /// Fails if there is no such run that the caller may see.
  Task<Status> add(RunId run);

  /// The final record of a run that was added, once it is stored.
  const std::optional<Record>& final_record(RunId run) const { return finals_.at(run); }

  /// Waits until something has happened since it last returned. False if the client has gone.
  Task<bool> next_news();
  /// False if the client has gone first.
  Task<bool> all_ended();

 private:
  void wake();

  const Session& session_;
  Feed::Subscriber subscriber_;
  std::list<Feed::Subscription> subscriptions_;
  std::map<RunId, std::optional<Record>> finals_;
  std::size_t open_ = 0;
  bool news_ = false;
};

/// A short wait for one who follows a run that writes faster than it can be read. Chasing such a run would keep every
/// core busy, and delay other jobs, only to send more of what is being cut anyway.
Task<> stop_chasing(Loop& loop);

/// The stored attempts of a run that the caller may see; at least one.
Task<Result<std::vector<Record>>> stored_attempts(const Session& session, RunId run);

}  // namespace schedulerd
