#include <fmt/core.h>

#include "common/base/text.hpp"
#include "common/job/read.hpp"
#include "common/schedule/describe.hpp"
#include "common/schedule/moment.hpp"
#include "common/schedule/warnings.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/render/times.hpp"

namespace schedulerd::ctl {
namespace {

constexpr std::int64_t most_next_times = 100'000;

struct Forecast {
  std::string words;
  Zone zone;
  std::vector<Instant> times;
  std::vector<std::string> notes;
};

Forecast forecast_expression(const Arguments& arguments, Zone zone, std::int64_t count, Instant now) {
  const std::string& text = arguments.operands[0];
  if (text == "-" || text == "@reboot") return {text == "-" ? "disabled" : "at each boot", zone};
  std::optional<Dialect> dialect;
  if (const auto name = arguments.text("--dialect")) dialect = must(parse_dialect(*name));
  const CronSchedule schedule = must(CronSchedule::parse(text, dialect, zone));
  const Instant from = must(parse_time(arguments.text("--from").value_or("now"), zone, now, Tense::past));
  for (const Error& warning : cron_warnings(schedule)) complain(warning.at("warning").text());

  Forecast forecast{describe(schedule), zone, {}, daylight_saving_notes(schedule, from)};
  for (std::optional<Instant> time = from; std::ssize(forecast.times) < count && (time = schedule.next_after(*time));) {
    forecast.times.push_back(*time);
  }
  return forecast;
}

Forecast forecast_job(Invocation& call, std::int64_t count) {
  const std::string& name = call.arguments.operands[0];
  Json job;
  try {
    job = call.daemon.call("inspect", {{"job", name}, {"from", call.arguments.text("--from")}, {"count", count}});
  } catch (const Failure& failure) {
    if (failure.status != exit_no_daemon) throw;
    throw Failure{{in_quotes(name) + " is no cron expression, and no daemon answers that could know a job of that name",
                   "write one like '30 2 * * *', or start the daemon"}};
  }
  const Result<Zone> own = Zone::named(job["zone"].text());
  Forecast forecast{std::string{job["words"].text()}, own ? *own : Zone{}};
  for (const Json& time : job["nextTimes"].items()) forecast.times.push_back(instant_of(time).value());
  for (const Json& note : job["notes"].items()) forecast.notes.emplace_back(note.text());
  return forecast;
}

int next_times(Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (arguments.operands.size() > 1)
    misuse("the expression is in pieces", "put it in quotes: schedctl next '30 2 * * *'");
  const std::int64_t count = arguments.count("--count").value_or(5);
  if (count < 1 || count > most_next_times) misuse(fmt::format("--count must be from 1 to {}", most_next_times));
  const Zone zone = arguments.has("--zone") ? must(Zone::named(arguments.required("--zone"))) : Zone{};
  const Instant now = read_clocks().wall;

  const std::string& subject = arguments.operands[0];
  const bool is_job = !subject.starts_with('@') && !arguments.has("--dialect") &&
                      check_job_name(subject.substr(subject.find('/') + 1)) &&
                      check_job_name(subject.substr(0, subject.find('/')));
  const Forecast forecast = is_job ? forecast_job(call, count) : forecast_expression(arguments, zone, count, now);
  if (call.json) {
    call.print_json(Json::Array{forecast.times.begin(), forecast.times.end()});
    return exit_ok;
  }
  const std::string zone_name = forecast.zone.name();
  const bool names_zone = forecast.words.find(zone_name) != std::string::npos;
  call.say(names_zone ? forecast.words : fmt::format("{} ({})", forecast.words, zone_name), Tone::strong);
  const Zone shown_in = zone.is_host() ? forecast.zone : zone;
  for (const Instant time : forecast.times) print_line("  " + absolute_and_relative(time, shown_in, now));
  if (forecast.times.empty()) print_line("  no time is due");
  for (const std::string& note : forecast.notes) call.say(note, Tone::warning);
  return exit_ok;
}

}  // namespace

Command next_command() {
  return {.usage = "EXPR|JOB [--zone ZONE] [--dialect DIALECT] [--from TIME] [--count N]",
          .about = "For a job's name, it asks the daemon.",
          .examples = {"schedctl next '30 2 * * MON-FRI' --zone Europe/Berlin", "schedctl next backup --count 10"},
          .operands = {1, any_number, Operands::Kind::jobs},
          .options = {{"--zone", "ZONE", "An IANA name; the host's zone by default"},
                      {"--dialect", "DIALECT", "unix, spring or quartz; by default the number of fields decides"},
                      {"--from", "TIME", "The times after this one, instead of after now"},
                      {"--count,-n", "N", "How many; 5 by default"}},
          .run = next_times};
}

}  // namespace schedulerd::ctl
