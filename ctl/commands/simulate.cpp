#include <unistd.h>
#include <algorithm>
#include <array>
#include <climits>
#include <deque>

#include "common/base/text.hpp"
#include "common/engine/scenario.hpp"
#include "common/schedule/duration.hpp"
#include "common/schedule/moment.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/commands/job_files.hpp"
#include "ctl/render/records.hpp"

namespace schedulerd::ctl {
namespace {

template <typename T>
T value_of(std::string_view option, Result<T> result) {
  if (!result) throw Failure{result.error().at(option)};
  return *std::move(result);
}

/// "TIME/DURATION". A time of day or a bare duration counts from the start of the scenario.
Disturbance read_disturbance(std::string_view option, Disturbance::Kind kind, std::string_view text, Instant from,
                             Zone zone) {
  const std::size_t slash = text.rfind('/');
  if (slash == std::string_view::npos) {
    throw Failure{Error{in_quotes(text) + " is not TIME/DURATION", "write it like 2027-03-01T02:00/6h"}.at(option),
                  exit_usage};
  }
  std::string_view length = text.substr(slash + 1);
  const bool back = kind == Disturbance::Kind::step && length.starts_with('-');
  if (back || length.starts_with('+')) length.remove_prefix(1);
  const Instant at = value_of(option, parse_time(text.substr(0, slash), zone, from, Tense::future));
  if (at < from) throw Failure{Error{in_quotes(text) + " is before --from"}.at(option)};
  return {kind, at, value_of(option, parse_duration(length)) * (back ? -1 : 1)};
}

std::string this_host() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// The zone of all the jobs, if they have the same; else the host's.
Zone shared_zone(const std::vector<Job>& jobs) {
  std::optional<Zone> shared;
  for (const Job& job : jobs) {
    for (const Trigger& trigger : job.triggers()) {
      if (trigger.kind == TriggerKind::after || trigger.kind == TriggerKind::boot) continue;
      if (shared && shared != trigger.zone) return {};
      shared = trigger.zone;
    }
  }
  return shared.value_or(Zone{});
}

Instant read_start(const Arguments& arguments, Zone zone) {
  return value_of("--from", parse_time(arguments.required("--from"), zone, read_clocks().wall, Tense::past));
}

Scenario read_scenario(const Arguments& arguments, Zone zone) {
  const std::span<const std::string> failing = arguments.texts("--fail");
  Scenario scenario{.from = read_start(arguments, zone),
                    .length = value_of("--for", parse_duration(arguments.required("--for"))),
                    .takes = value_of("--takes", parse_duration(arguments.text("--takes").value_or("0s"))),
                    .failing = {failing.begin(), failing.end()},
                    .host = this_host()};
  using Kind = Disturbance::Kind;
  for (const auto& [option, kind] :
       {std::pair{"--suspend", Kind::suspend}, {"--down", Kind::down}, {"--step", Kind::step}}) {
    for (const std::string& text : arguments.texts(option))
      scenario.disturbances.push_back(read_disturbance(option, kind, text, scenario.from, zone));
  }
  return scenario;
}

void check_failing_jobs(const Scenario& scenario, const std::vector<Job>& jobs) {
  std::vector<std::string_view> names;
  names.reserve(jobs.size());
  for (const Job& job : jobs) names.push_back(job.name());
  for (const std::string& name : scenario.failing) {
    if (std::find(names.begin(), names.end(), name) == names.end()) {
      throw Failure{{"--fail: these files have no job " + in_quotes(name), did_you_mean(name, names)}};
    }
  }
}

Job first_seen_at(const Job& job, Instant time) {
  Definition definition = job.definition();
  definition.profile.first_seen = time;
  return Job{definition};
}

void print_as_json(const Checked& files, const Scenario& scenario) {
  // Nothing is printed before it is known that there are not too many.
  std::deque<Record> records;
  must(simulate(files.jobs, files.pools, scenario, [&](Record&& record) { records.push_back(std::move(record)); }));
  PrintedArray array;
  std::string text;
  for (const Record& record : records) {
    text.clear();
    dump_to(record, text);
    array.add(text);
  }
  array.close();
}

void print_as_table(const Checked& files, const Scenario& scenario, Zone zone, const Terminal& terminal) {
  RecordTable table{{.zone = zone}};
  must(simulate(files.jobs, files.pools, scenario, [&](const Record& record) { table.add(record); }));
  if (table.table().size() == 0) return print_line("Nothing would be due in that time.");
  table.table().render_to(print, terminal);
}

int run_simulation(Invocation& call) {
  // The files say in which zone --from is. Until they are read it is at its earliest, so no `at` wrongly seems past.
  Checked files = load_job_files(call.arguments, read_start(call.arguments, must(Zone::named("Etc/GMT-14"))));
  if (has_errors(files.problems)) return exit_failed;
  const Zone zone = shared_zone(files.jobs);
  const Scenario scenario = read_scenario(call.arguments, zone);
  check_failing_jobs(scenario, files.jobs);
  for (Job& job : files.jobs) job = first_seen_at(job, scenario.from);
  call.json ? print_as_json(files, scenario) : print_as_table(files, scenario, zone, call.terminal);
  return exit_ok;
}

}  // namespace

Command simulate_command() {
  return {.usage = "PATH... --from TIME --for DURATION [OPTION...]",
          .about =
              "The daemon's own engine decides, nothing is executed, and the records that it would write are printed, "
              "oldest first. Times are in the jobs' zone if they share one, or else in the host's.",
          .examples = {"schedctl simulate backup.json --from 2027-03-01 --for 2d --suspend 01:00/6h"},
          .operands = {1, any_number, Operands::Kind::files},
          .options = {{"--from", "TIME", "When the jobs are installed"},
                      {"--for", "DURATION", "How long to go on"},
                      {"--takes", "DURATION", "How long each run lasts; no time by default"},
                      {"--fail", "JOB", "Its runs exit with 1", true},
                      {"--suspend", "TIME/DURATION", "The machine sleeps", true},
                      {"--down", "TIME/DURATION", "The daemon is not running", true},
                      {"--step", "TIME/±DURATION", "The clock is set forward or back", true},
                      config_dir_option},
          .run = run_simulation};
}

}  // namespace schedulerd::ctl
