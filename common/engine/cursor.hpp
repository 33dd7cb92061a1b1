#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "common/job/job.hpp"

namespace schedulerd {

/// A trigger's place in time.
struct Cursor {
  enum class Phase : std::uint8_t {
    fresh,  ///< Nothing has been due yet. `mark` is when the trigger was first seen.
    going,  ///< `mark` is the last due time of a cron expression, or the next one of any other trigger.
    held,   ///< A `fixedDelay` waits for the end of a run.
    spent,  ///< Nothing more is due, unless a boot or another job arms it again.
  };
  Instant mark;
  Phase phase = Phase::fresh;

  bool operator==(const Cursor&) const = default;
};

/// That of each trigger of a job, with the trigger's `fingerprint`.
using Cursors = std::vector<std::pair<std::uint64_t, Cursor>>;

/// The due times that lie ahead of one trigger's cursor. A *nominal* time is one before jitter is added; jitter never
/// changes their order.
class DueTimes {
 public:
  /// `job` must outlive this.
  DueTimes(const Job& job, std::size_t trigger, Cursor cursor, std::string_view host);

  std::optional<Instant> first() const { return after(floor_); }
  std::optional<Instant> after(Instant nominal) const;
  std::optional<Instant> before(Instant nominal) const { return last_until(nominal - 1us); }
  std::int64_t count_until(Instant nominal) const;
  Instant jittered(Instant nominal) const;

  /// The last nominal time whose jittered time is at or before `time`.
  std::optional<Instant> last_passed(Instant time) const;

  /// The cursor once everything up to `nominal` is accounted for.
  Cursor past(Instant nominal) const;

 private:
  std::optional<Instant> last_until(Instant time) const;
  std::optional<Instant> unbounded_after(Instant time) const;
  void lay_grid(Cursor cursor);
  Duration draw(Instant nominal, Duration most) const;

  const Job* job_;
  const Trigger* trigger_;
  std::string_view host_;
  std::optional<CronSchedule> cron_;
  Instant origin_;                    ///< Without `cron_`, the times are a grid from here,
  Duration stride_{};                 ///< or only this one if the stride is zero.
  Instant floor_ = Instant::min();    ///< All are after this,
  Instant ceiling_ = Instant::max();  ///< and none after this.
};

/// The cursor after the wall clock was stepped by `step`, to `now`.
Cursor stepped(const Job& job, std::size_t trigger, Cursor cursor, Duration step, Instant now);

/// Whether the trigger's times are fixed on the wall clock, rather than counted in elapsed time.
bool follows_wall_clock(const Job& job, std::size_t trigger, Cursor cursor);

/// Equal for triggers that a cursor carries over between. Stored, so the same in every release.
std::uint64_t fingerprint(const Job& job, std::size_t trigger);

/// After a step back of more than this, the clock is taken to have been wrong, and every schedule carries on.
constexpr Duration longest_trusted_step = 3h;

}  // namespace schedulerd
