#include "tests/sim/story.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "common/job/read.hpp"

namespace schedulerd {
namespace {

template <typename T>
T checked(Result<T> result) {
  if (!result) throw std::invalid_argument{result.error().text()};
  return std::move(*result);
}

Json with_command(Json object) {
  if (object["command"].is_null()) object.add("command", "true");
  return object;
}

std::string clock_face(Instant time) {
  const std::string text = format_utc(time).substr(11);
  return text.ends_with(":00Z") ? text.substr(0, 5) : text.substr(0, text.size() - 1);
}

}  // namespace

Instant time_of(std::string_view text) { return checked(Moment::parse(text)).in(checked(Zone::named("UTC"))); }

std::vector<Job> jobs_of(std::string_view json) {
  const Json document = checked(parse_json(json));
  std::vector<Job> jobs;
  for (Json object : document.if_array() != nullptr ? document.items() : Json::Array{document}) {
    if (object["zone"].is_null()) object.add("zone", "UTC");
    jobs.push_back(checked(read_job(with_command(object), {.default_name = "job"})));
  }
  return jobs;
}

Story::Story(std::string_view start, std::string_view jobs, PoolSizes pools, EngineOptions options)
    : Simulation(time_of(start), std::move(options), [this](const Launch& launch) { return play(launch); }),
      pools_(std::move(pools)) {
  edit(jobs);
  start_daemon();
}

VirtualRunner::Course Story::play(const Launch& launch) {
  const NamedValues& environment = launch.job.profile().process.environment;
  const bool is_hook = !environment.empty() && environment.back().first == "SCHEDULERD_EVENT";
  if (is_hook) hooks.push_back(launch);
  Script& script = scripts_[is_hook ? "hook" : std::string{launch.job.name()}];
  const int code = script.codes.front();
  if (script.codes.size() > 1) script.codes.erase(script.codes.begin());
  return {script.takes, code, script.output};
}

void Story::down_for(Duration duration) {
  stop_daemon();
  run_for(duration);
  start_daemon();
}

void Story::pause(std::string_view job, std::optional<Instant> until) {
  command([&](Engine& engine, Now now) {
    EXPECT_TRUE(engine.pause(job, {.by = "root", .since = now.wall, .until = until}, now));
  });
}

void Story::resume(std::string_view job) {
  command([&](Engine& engine, Now now) { EXPECT_TRUE(engine.resume(job, "root", now)); });
}

void Story::reschedule(std::string_view job, Duration in) {
  command([&](Engine& engine, Now now) { EXPECT_TRUE(engine.reschedule(job, now.wall + in, true, now)); });
}

Result<Record> Story::run(std::string_view job, bool force) {
  Result<Record> record = Error{};
  command([&](Engine& engine, Now now) { record = engine.run(job, force, "root", now); });
  return record;
}

Result<Record> Story::submit(std::string_view task) {
  Result<Record> record = Error{};
  command([&](Engine& engine, Now now) {
    record = engine.submit(checked(read_submission(with_command(checked(parse_json(task))), {}, now.wall)), now);
  });
  return record;
}

std::vector<Record> Story::of(std::string_view job) {
  std::vector<Record> found;
  std::ranges::copy_if(records(), std::back_inserter(found),
                       [&](const Record& record) { return record.job == job && record.cause != Cause::hook; });
  return found;
}

Lines Story::told(std::string_view job) {
  Lines lines;
  for (const Record& record : of(job)) {
    const std::string_view outcome = record.outcome == Outcome::succeeded ? "ran" : name_of(record.outcome);
    if (record.started) {
      lines.push_back(fmt::format("{} {}", outcome, clock_face(*record.started)));
    } else {
      lines.push_back(record.outcome == Outcome::waiting ? "waiting" : fmt::format("{} {}", outcome, record.count));
    }
  }
  return lines;
}

Lines Story::dues(std::string_view job) {
  Lines lines;
  for (const Record& record : of(job)) {
    if (record.started) lines.push_back(format_utc(record.due).substr(5, 5) + " " + clock_face(record.due));
  }
  return lines;
}

std::string Story::next(std::string_view job) const {
  const auto time = engine().view(job, now().wall).value().next;
  return time ? format_utc(*time) : "none";
}

Lines Story::troubles() const {
  Lines lines;
  for (const Trouble& trouble : engine().troubles(now().wall))
    lines.push_back(fmt::format("{} {}", trouble.job, trouble.kind));
  return lines;
}

Lines Story::heard() const {
  Lines lines;
  for (const Launch& launch : hooks) {
    const Json payload = checked(parse_json(launch.job.profile().process.input));
    lines.push_back(fmt::format("{} {}", payload["event"].text(), payload["id"].integer()));
  }
  return lines;
}

}  // namespace schedulerd
