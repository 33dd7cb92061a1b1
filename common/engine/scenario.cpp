#include "common/engine/scenario.hpp"

#include <algorithm>
#include <set>

#include "common/engine/simulation.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t most_records = 5'000'000;

class Play {
 public:
  Play(const Scenario& scenario, Simulation& simulation) : scenario_(scenario), simulation_(simulation) {}

  /// False if there are too many records.
  bool to_the_end() {
    std::vector<Disturbance> ahead = scenario_.disturbances;
    std::ranges::stable_sort(ahead, {}, &Disturbance::at);
    for (const Disturbance& disturbance : ahead) {
      if (disturbance.at > end()) break;
      if (!run_until(disturbance.at)) return false;
      disturb(disturbance);
    }
    return simulation_.now().wall > end() || run_until(end());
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
      if (simulation_.records().size() > most_records) return false;
      make_room();
    } while (simulation_.now().wall < time);
    return true;
  }

  /// For as many records as the pace so far promises, since growing by steps would copy them all again and again.
  void make_room() {
    std::vector<Record>& records = simulation_.records();
    const Duration passed = simulation_.now().wall - scenario_.from;
    if (records.size() < 10'000 || records.size() < records.capacity() * 9 / 10 || passed <= 0us) return;
    const double expected = 1.2 * static_cast<double>(records.size()) * (1.0 * scenario_.length / passed);
    records.reserve(static_cast<std::size_t>(std::min<double>(expected, 1.2 * most_records)));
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
};

/// A day has 24 hourly runs, whether the job's first is at its start or an hour later.
void count_one_edge(std::vector<Record>& records, const Scenario& scenario) {
  std::set<std::string> ran_at_start;
  for (auto record = records.begin(); record != records.end() && record->due == scenario.from; ++record) {
    ran_at_start.insert(record->job);
  }
  if (ran_at_start.empty() || scenario.length == 0us) return;
  std::erase_if(records, [&](const Record& record) {
    return record.due == scenario.from + scenario.length && ran_at_start.contains(record.job);
  });
}

}  // namespace

Result<std::vector<Record>> simulate(std::span<const Job> jobs, const PoolSizes& pools, const Scenario& scenario) {
  // A hook is a job without triggers, which nothing else can start here.
  const auto behaviour = [&](const Launch& launch) -> VirtualRunner::Course {
    if (launch.job.triggers().empty()) return {};
    return {scenario.takes, std::ranges::count(scenario.failing, launch.job.name()) > 0 ? 1 : 0};
  };
  Simulation simulation{scenario.from, {.host = scenario.host, .rehearsal = true}, behaviour};
  simulation.set_jobs(jobs, pools);
  simulation.start_daemon();
  if (!Play{scenario, simulation}.to_the_end()) {
    return Error{"that would be more than five million records", "simulate a shorter time or fewer jobs"};
  }
  count_one_edge(simulation.records(), scenario);
  return std::move(simulation.records());
}

}  // namespace schedulerd
