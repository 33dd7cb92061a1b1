#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/job/job.hpp"
#include "common/job/stored.hpp"

namespace schedulerd {

/// An attempt to start. Hooks come as jobs of their own making.
struct Launch {
  RunKey key;
  Job job;
  Instant due;
  bool reserved = false;         ///< A reservation or a claim covers it, so it need not wait for its `Writes`.
  std::optional<Uptime> end_by;  ///< Its timeout passes by then, however late it starts.
};

/// A line for the log and for `schedctl events`.
struct Notice {
  enum class Level { debug, info, warning, error };
  Level level = Level::info;
  std::string job;  ///< Empty if it is about none.
  RunId run = 0;
  std::string text;  ///< Complete, and safe for one line of a terminal.
};

/// What the engine asks of the world. `stops` and `notices` happen at once; the rest waits until `writes` is on disk.
struct Changes {
  Writes writes;
  std::vector<Launch> launches;
  std::vector<RunKey> stops;  ///< A stop must not overtake the launch of the same attempt.
  std::vector<RunKey> acks;   ///< Endings that the runner may forget.
  std::vector<Notice> notices;
  std::optional<Instant> reservation;  ///< To be passed to `Engine::reservation_stored`.
  bool has_offers = false;
  bool has_enquiries = false;
};

}  // namespace schedulerd
