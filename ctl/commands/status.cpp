#include <fmt/core.h>

#include "common/base/text.hpp"
#include "ctl/commands/invocation.hpp"
#include "ctl/render/jobs.hpp"
#include "ctl/render/table.hpp"
#include "ctl/render/times.hpp"

namespace schedulerd::ctl {
namespace {

constexpr Duration patience_for_status = 30s;

Facts facts_of_daemon(const Json& status) {
  const Instant now = read_clocks().wall;
  Facts facts;
  facts.add("Daemon", fmt::format("schedulerd {}, pid {}", status["version"].text(), status["pid"].integer()));
  facts.add("Since", absolute_and_relative(instant_of(status["started"]).value_or(now), Zone{}, now));
  const std::int64_t paused = status["paused"].integer();
  facts.add("Jobs",
            fmt::format("{}{}", status["jobs"].integer(), paused > 0 ? fmt::format(", {} paused", paused) : ""));
  facts.add("Runs", fmt::format("{} running, {} waiting", status["running"].integer(), status["waiting"].integer()));
  std::string_view label = "Pools";
  for (const Json& pool : status["pools"].items()) {
    facts.add(std::exchange(label, ""),
              fmt::format("{}: {} of {} running, {} waiting", pool["name"].text(), pool["running"].integer(),
                          pool["limit"].integer(), pool["waiting"].integer()));
  }
  if (const Json& cluster = status["cluster"]; !cluster.is_null()) {
    const bool connected = cluster["connected"].flag();
    facts.add("Cluster", fmt::format("node {}, {}", cluster["node"].text(), connected ? "connected" : "not connected"),
              connected ? Tone::plain : Tone::bad);
  }
  for (const Json& note : status["notes"].items()) facts.add("Note", note.text());
  return facts;
}

Table table_of_nodes(const Json& nodes) {
  const Instant now = read_clocks().wall;
  Table table{{{"NODE", 16}, {"STATE"}, {"SEEN"}, {"VERSION"}, {"JOBS THAT DIFFER", 16}}};
  for (const Json& node : nodes.items()) {
    const bool alive = node["alive"].flag();
    const std::optional<Instant> seen = instant_of(node["lastSeen"]);
    table.add({{node["name"].text()},
               {alive ? "alive" : "gone", alive ? Tone::good : Tone::bad},
               {seen ? relative(*seen, now) : "never"},
               {node["version"].text()},
               {comma_separated(node["differs"]), Tone::warning}});
  }
  return table;
}

Facts facts_of_problems(const Json& problems) {
  Facts facts;
  for (const Json& problem : problems.items()) {
    const std::string_view job = problem["job"].text();
    const std::string_view message = problem["message"].text();
    const bool names_job = job.empty() || message.find("job " + in_quotes(job)) != std::string_view::npos;
    facts.add(problem["kind"].text(), names_job ? std::string{message} : fmt::format("{}: {}", job, message));
  }
  return facts;
}

int show_status(Invocation& call) {
  call.daemon.give_up_after(patience_for_status);
  const Json status = call.daemon.call("status");
  const std::size_t problems = status["problems"].items().size();
  if (call.json) {
    call.print_json(status);
  } else {
    print_line(facts_of_daemon(status).render(call.terminal));
    if (const Table nodes = table_of_nodes(status["cluster"]["nodes"]); nodes.size() > 0) {
      print_line(nodes.render(call.terminal));
    }
    call.say(problems == 0 ? "No problems." : counted(problems, "problem") + ":",
             problems == 0 ? Tone::good : Tone::bad);
    print(facts_of_problems(status["problems"]).render(call.terminal, 2));
  }
  return problems == 0 ? exit_ok : exit_failed;
}

}  // namespace

Command status_command() {
  return {.about = "Exits with 1 if a job is failing, missed, stuck, overdue or invalid, or the store is in trouble.",
          .examples = {"schedctl status"},
          .run = show_status};
}

}  // namespace schedulerd::ctl
