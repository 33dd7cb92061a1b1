// bench_micro [--benchmark_...] [EXPRESSION...]: the costs that need no daemon.

#include <benchmark/benchmark.h>

#include <span>
#include <string>
#include <vector>

#include "common/engine/scenario.hpp"
#include "common/job/read.hpp"
#include "common/schedule/cron.hpp"

namespace schedulerd {
namespace {

constexpr Instant new_year = instant_of(midnight_of(2027, 1, 1));
constexpr Duration ten_years = 3653 * 24h;

Zone new_york() { return *Zone::named("America/New_York"); }

CronSchedule in_new_york(const std::string& expression) {
  return *CronSchedule::parse(expression, std::nullopt, new_york());
}

/// From the same 256 times of one year as NextTime.java.
void next_due_time(benchmark::State& state, const std::string& expression) {
  const CronSchedule schedule = in_new_york(expression);
  for (int call = 0; state.KeepRunning(); call = (call + 1) % 256) {
    benchmark::DoNotOptimize(schedule.next_after(new_year + call * 123'187s));
  }
}

void parse_expression(benchmark::State& state, const std::string& expression) {
  const Zone zone = new_york();
  while (state.KeepRunning()) benchmark::DoNotOptimize(CronSchedule::parse(expression, std::nullopt, zone));
}

void count_ten_years(benchmark::State& state) {
  const CronSchedule schedule = in_new_york("*/10 30 1-3 * * MON-FRI");
  while (state.KeepRunning()) benchmark::DoNotOptimize(schedule.count_between(new_year, new_year + ten_years));
}

Job cron_job(const std::string& name, const std::string& expression) {
  return *read_job(
      Json::Object{{"name", name}, {"cron", expression}, {"zone", new_york().name()}, {"command", "true"}});
}

void time_simulation(benchmark::State& state, std::span<const Job> jobs, const Scenario& scenario) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(simulate(jobs, {}, scenario, [](const Record&) {}));
}

/// A job for every second runs for a minute, its daemon is down for `outage`, and it runs for another minute.
void catch_up(benchmark::State& state, Duration outage) {
  const std::vector jobs{cron_job("tick", "* * * * * *")};
  time_simulation(state, jobs,
                  {.from = new_year,
                   .length = outage + 2min,
                   .disturbances = {{Disturbance::Kind::down, new_year + 1min, outage}}});
}

BENCHMARK(count_ten_years);
BENCHMARK_CAPTURE(catch_up, ten_minutes, 10min);
BENCHMARK_CAPTURE(catch_up, ten_years, ten_years);

}  // namespace
}  // namespace schedulerd

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::vector<std::string> expressions{argv + 1, argv + argc};
  if (expressions.empty()) expressions = {"0 30 2 * * MON-FRI"};
  for (const std::string& expression : expressions) {
    benchmark::RegisterBenchmark(("next/" + expression).c_str(), schedulerd::next_due_time, expression);
    benchmark::RegisterBenchmark(("parse/" + expression).c_str(), schedulerd::parse_expression, expression);
  }
  benchmark::RunSpecifiedBenchmarks();
}
