#include "ctl/render/jobs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "common/base/text.hpp"
#include "ctl/render/records.hpp"
#include "ctl/render/sparkline.hpp"
#include "ctl/render/times.hpp"

namespace schedulerd::ctl {
namespace {

constexpr std::size_t recent_runs_shown = 5;

Tone tone_of_state(std::string_view state) {
  if (state == "scheduled") return Tone::plain;
  if (state == "running") return Tone::busy;
  if (state == "paused") return Tone::warning;
  return state == "invalid" ? Tone::bad : Tone::faint;
}

std::string_view first_line(std::string_view text) { return text.substr(0, text.find('\n')); }

std::string describe_pause(const Json& pause, Instant now) {
  std::string text = "paused";
  if (!pause["by"].text().empty()) text += fmt::format(" by {}", pause["by"].text());
  if (const auto until = instant_of(pause["until"])) text += " until " + absolute_and_relative(*until, Zone{}, now);
  if (!pause["reason"].text().empty()) text += fmt::format(": {}", pause["reason"].text());
  return text;
}

/// "▁▂▁█ 3s to 41s, oldest first", or nothing if no run has ended.
std::string describe_durations(const Json& recent) {
  std::vector<std::int64_t> lengths;
  for (const Json& item : recent.items()) {
    const Record record = record_from(item);
    if (record.started && record.finished)
      lengths.push_back(std::max(*record.finished - *record.started, Duration{}).count());
  }
  if (lengths.empty()) return "";
  std::reverse(lengths.begin(), lengths.end());
  const auto [least, most] = std::minmax_element(lengths.begin(), lengths.end());
  const std::string shortest = format_roughly(Duration{*least});
  const std::string longest = format_roughly(Duration{*most});
  return fmt::format("{}  {}", sparkline(lengths), shortest == longest ? longest : shortest + " to " + longest);
}

Facts facts_of_job(const Json& job, Instant now) {
  const Result<Zone> named = Zone::named(job["zone"].text());
  const Zone zone = named ? *named : Zone{};
  const std::string_view state = job["state"].text();

  Facts facts;
  facts.add("Job", job["name"].text(), Tone::strong);
  facts.add("", job["description"].text());
  facts.add("Tags", comma_separated(job["tags"]));
  facts.add("Source", job["source"].if_bytes().value_or(""));
  facts.add("State", state == "paused" ? describe_pause(job["pause"], now) : std::string{state}, tone_of_state(state));
  if (state != "paused" && !job["pause"].is_null()) facts.add("", describe_pause(job["pause"], now), Tone::warning);
  facts.add("Problem", job["problem"].text(), Tone::bad);
  if (const std::int64_t failures = job["failures"].integer()) {
    facts.add("Failing", failures > 1 ? fmt::format("the last {} runs", failures) : "the last run", Tone::bad);
  }
  const std::string_view words = job["words"].text();
  const std::string_view schedule = job["schedule"].text();
  facts.add("Schedule", words.find(schedule) == std::string_view::npos ? fmt::format("{}\n{}", schedule, words)
                                                                       : std::string{words});
  facts.add("Zone", job["zone"].text());
  std::string_view label = "Next";
  for (const Json& time : job["nextTimes"].items()) {
    facts.add(std::exchange(label, ""), absolute_and_relative(instant_of(time).value_or(now), zone, now));
  }
  for (const Json& note : job["notes"].items()) facts.add("Note", note.text(), Tone::warning);
  facts.add("Durations", describe_durations(job["recent"]));
  return facts;
}

}  // namespace

JobTable::JobTable(Instant now)
    : now_(now), table_({{"JOB", 16}, {"SCHEDULE", 15}, {"STATE"}, {"NEXT"}, {"LAST"}, {"OUTCOME", 16}}) {}

void JobTable::add(const Json& summary) {
  std::string last = "never";
  std::string outcome = "-";
  Tone tone = Tone::faint;
  if (!summary["lastRun"].is_null()) {
    const Record record = record_from(summary["lastRun"]);
    const std::int64_t failures = summary["failures"].integer();
    last = relative(record.started.value_or(record.due), now_);
    outcome = describe(record);
    if (failures > 1 && is_failure(record.outcome)) outcome += fmt::format(" ({} in a row)", failures);
    tone = tone_of(record.outcome);
  }
  if (const std::string_view problem = summary["problem"].text(); !problem.empty()) {
    outcome = first_line(problem);
    tone = Tone::bad;
  }
  const std::optional<Instant> next = instant_of(summary["next"]);
  const std::string_view state = summary["state"].text();
  const std::string_view schedule = summary["schedule"].text();
  table_.add({{summary["name"].text()},
              {schedule.empty() ? "-" : schedule},
              {state, tone_of_state(state)},
              {next ? relative(*next, now_) : "-"},
              {last},
              {outcome, tone}});
}

std::string describe_prospect(const Json& summary, Instant now) {
  const std::string_view state = summary["state"].text();
  std::string prospect{state == "scheduled" ? summary["schedule"].text() : state};
  if (const auto next = instant_of(summary["next"])) prospect = "next run " + absolute_and_relative(*next, Zone{}, now);
  if (state == "running" && prospect != state) prospect = "running now, " + prospect;
  if (!summary["pause"].is_null()) prospect = describe_pause(summary["pause"], now);
  return printable(fmt::format("{}: {}", summary["name"].text(), prospect));
}

std::string comma_separated(const Json& texts) {
  std::string all;
  for (const Json& text : texts.items()) all.append(all.empty() ? "" : ", ").append(text.text());
  return all;
}

std::string render_inspection(const Json& job, Instant now, const Terminal& terminal) {
  std::string page = facts_of_job(job, now).render(terminal);

  Facts definition;
  for (const auto& [field, value] : job["definition"].members()) definition.add(field, value.dump());
  if (!job["definition"].members().empty()) {
    // Not wrapped: a line break inside a command would change what it seems to say.
    page += fmt::format("\n{}\n{}", terminal.paint(Tone::strong, "Definition"), definition.render({}, 2));
  }

  RecordTable recent{{.now = now, .names_job = false}};
  for (const Json& record : job["recent"].items()) recent.add(record_from(record));
  return page + "\n" +
         (recent.table().size() > 0 ? recent.table().render(terminal, recent_runs_shown) : "It has not run yet.\n");
}

}  // namespace schedulerd::ctl
