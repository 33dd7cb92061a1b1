#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/engine/changes.hpp"
#include "common/engine/fleet.hpp"
#include "common/engine/views.hpp"

namespace schedulerd {

struct State;

/// The steps that the engine takes on behalf of one job.
enum class Stage { load, plan, admit, launch, finish, react };

struct EngineOptions {
  std::string host;  ///< Seeds the jitter.
  std::string boot;  ///< Differs in each boot of the machine or container.
  /// For a daemon that cannot crash and has no log: no notices, and only records are written until `shut_down`.
  bool rehearsal = false;
  /// Called before each step, inside the boundary that confines an exception to its job.
  std::function<void(Stage, std::string_view job)> before_step;
};

/// Every decision of the scheduler. Has no clock and does no I/O: events and `now` go in, `Changes` come out.
///
/// To start: `set_pools`, `restore`, `apply` what has changed since, `runner_attached`. After each event or batch of
/// events: carry out `take_changes`, and arrange a `tick` at `next_tick` and whenever the clock is set.
class Engine {
 public:
  explicit Engine(EngineOptions options);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// `jobs` are those that were in force when `stored` was written.
  void restore(Stored stored, std::vector<Job> jobs, Now now);
  /// A pool that is used and not named here has a limit of 1.
  void set_pools(const PoolSizes& pools, Now now);
  /// The writes that follow must share a transaction with the sources that `changes` came from. A large change may
  /// be applied in slices.
  void apply(const JobChanges& changes, Now now);
  /// Makes the adding of so many jobs quicker.
  void expect_jobs(std::size_t count);
  /// Forgets the pause and phase of jobs that vanished before `time`.
  void forget_vanished(Instant time);
  void zones_changed(Now now);

  /// Nothing is due until a runner is attached. The endings of `runs` follow as events.
  void runner_attached(std::string_view incarnation, std::span<const KnownRun> runs, Now now);
  void runner_detached();
  void started(RunKey key, Instant at, Now now);
  void ended(RunKey key, const Ending& ending, Now now);

  /// Does a bounded share of what is due; if more is, `next_tick` is in the past.
  void tick(Now now);
  [[nodiscard]] std::optional<Instant> next_tick() const;
  /// The launches of the next changes, ahead of the rest, which take longer to make.
  [[nodiscard]] std::vector<Launch> take_launches();
  [[nodiscard]] Changes take_changes();
  void reservation_stored(Instant until);
  /// Starts nothing more. With `stop_runs`, live runs are stopped too, and their endings are still taken.
  void shut_down(bool stop_runs, Now now);

  // Commands. `by` names who asked.
  Status pause(std::string_view job, Pause pause, Now now);
  Status resume(std::string_view job, std::string_view by, Now now);
  Status reschedule(std::string_view job, Instant due, bool elapsed, Now now);
  Result<Record> run(std::string_view job, bool force, std::string_view by, Now now);
  /// Keys are per owner. Fails, and stores nothing, if the pool's queue is full.
  Result<Record> submit(Submission submission, Now now);
  /// Stops a live run or cancels a waiting one. Gives its record as it then stands.
  Result<Record> kill(RunId run, std::string_view by, Now now);

  // The fleet. Nothing of a cluster job is due until its row has come as news and a roll lets this host take part.
  /// A host keeps its identity for as long as its name.
  const Member& join(std::string name, std::string new_identity);
  /// Whatever was offered or asked and has no answer yet will get none.
  void fleet_lost(Now now);
  void take_roll(Roll roll, Now now);
  [[nodiscard]] std::vector<Offer> take_offers(std::size_t limit, Now now);
  void take_answers(std::span<const Answer> answers, Now now);
  [[nodiscard]] std::vector<Enquiry> take_enquiries();
  void take_news(News news, Now now);
  [[nodiscard]] std::vector<Job> cluster_jobs() const;
  /// Changes whenever `cluster_jobs` does.
  [[nodiscard]] std::int64_t fleet_edition() const;
  [[nodiscard]] std::optional<ShareView> share(std::string_view job) const;

  // Questions.
  [[nodiscard]] Job find(std::string_view job) const;
  [[nodiscard]] std::optional<JobView> view(std::string_view job, Instant now) const;
  /// Every job, in no order. Cheap: take this and `view` them in slices.
  [[nodiscard]] std::vector<Job> jobs() const;
  /// Of the job as it stands now; one that is unknown is never due.
  [[nodiscard]] Forecast forecast(std::string_view job) const;
  /// Since when the job has had its present triggers.
  [[nodiscard]] std::optional<Instant> scheduled_since(std::string_view job) const;
  /// The names of the jobs that would run at once if `changes` were applied.
  [[nodiscard]] std::vector<std::string> would_run(const JobChanges& changes, Now now) const;
  /// The current attempt of a run that has no final outcome yet.
  [[nodiscard]] std::optional<Record> open_run(RunId run) const;
  /// The open runs of a job, or the submissions of that name; not its hooks.
  [[nodiscard]] std::vector<RunId> open_runs(std::string_view job) const;
  /// The open submissions of a user named by `access`.
  [[nodiscard]] std::vector<RunId> open_submissions(std::string_view owner) const;
  /// Those, and the open runs and hooks of that user's jobs.
  [[nodiscard]] std::vector<RunId> open_runs_owned_by(std::string_view owner) const;
  [[nodiscard]] std::vector<Trouble> troubles(Instant now) const;
  [[nodiscard]] std::vector<PoolView> pools() const;
  [[nodiscard]] Census census() const;
  /// Unlike `census`, this looks at every job.
  [[nodiscard]] std::int64_t count_paused() const;
  /// No record with a lower number will be written again. This too looks at every job.
  [[nodiscard]] RunId first_unsettled() const;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace schedulerd
