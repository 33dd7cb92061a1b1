#include "common/engine/scenario.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "common/engine/simulation.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t most_records = 5'000'000;

class Play {
 public:
  Play(const Scenario& scenario, Simulation& simulation, const RecordSink& take)
      : scenario_(scenario), simulation_(simulation), take_(take) {}

  /// False if there are too many records.
  bool to_the_end() {
    std::vector<Disturbance> ahead = scenario_.disturbances;
    std::ranges::stable_sort(ahead, {}, &Disturbance::at);
    for (const Disturbance& disturbance : ahead) {
      if (disturbance.at > end()) break;
      if (!run_until(disturbance.at)) return false;
      disturb(disturbance);
    }
    if (simulation_.now().wall <= end() && !run_until(end())) return false;
    hand_over(std::numeric_limits<RunId>::max());
    return true;
  }

 private:
  Instant end() const { return scenario_.from + scenario_.length; }

  bool run_until(Instant time) {
    // In strides that grow while they yield little, so that too many records are noticed soon.
    Duration stride = 1s;
    do {
      const std::size_t before = simulation_.records().size();
      simulation_.run_for(std::clamp(time - simulation_.now().wall, 0us, stride));
      if (simulation_.records().size() - before < 10'000) stride = std::min<Duration>(stride * 2, 1h);
      if (handed_over_ + simulation_.records().size() > most_records) return false;
      hand_over_settled();
    } while (simulation_.now().wall < time);
    return true;
  }

  /// Records that are handed over early take no memory, and are still in the processor's cache.
  void hand_over_settled() {
    const std::vector<Record>& records = simulation_.records();
    if (!simulation_.is_up() || records.size() < next_look_) return;
    hand_over(simulation_.engine().first_unsettled());
    next_look_ = 2 * records.size() + static_cast<std::size_t>(simulation_.engine().census().jobs) + 1000;
  }

  void hand_over(RunId end) {
    std::vector<Record>& records = simulation_.records();
    const auto last = std::ranges::lower_bound(records, RunKey{end}, {}, &Record::key);
    for (Record& record : std::span{records.begin(), last}) {
      if (!is_second_edge(record)) take_(std::move(record));
    }
    handed_over_ += last - records.begin();
    records.erase(records.begin(), last);
  }

  /// A day has 24 hourly runs, whether the job's first is at its start or an hour later.
  bool is_second_edge(const Record& record) {
    if (record.due != scenario_.from) return record.due == end() && ran_at_start_.contains(record.job);
    ran_at_start_.insert(record.job);
    return false;
  }

  void disturb(const Disturbance& disturbance) {
    if (disturbance.kind == Disturbance::Kind::step) return simulation_.step_clock(disturbance.length);
    // One that begins within another lasts only for what is left of it.
    const Duration left = std::max(disturbance.at + disturbance.length - simulation_.now().wall, 0us);
    if (disturbance.kind == Disturbance::Kind::suspend) return simulation_.suspend_for(left);
    simulation_.stop_daemon();
    simulation_.run_for(left);
    if (simulation_.now().wall <= end()) simulation_.start_daemon();
  }

  const Scenario& scenario_;
  Simulation& simulation_;
  const RecordSink& take_;
  std::set<std::string> ran_at_start_;
  std::size_t handed_over_ = 0;
  std::size_t next_look_ = 0;
};

}  // namespace

Status simulate(std::span<const Job> jobs, const PoolSizes& pools, const Scenario& scenario, const RecordSink& take) {
  // A hook is a job without triggers, which nothing else can start here.
  const auto behaviour = [&](const Launch& launch) -> VirtualRunner::Course {
    if (launch.job.triggers().empty()) return {};
    return {scenario.takes, std::ranges::count(scenario.failing, launch.job.name()) > 0 ? 1 : 0};
  };
  Simulation simulation{scenario.from, {.host = scenario.host, .rehearsal = true}, behaviour};
  simulation.set_jobs(jobs, pools);
  simulation.start_daemon();
  if (Play{scenario, simulation, take}.to_the_end()) return {};
  return Error{"that would be more than five million records", "simulate a shorter time or fewer jobs"};
}

}  // namespace schedulerd
