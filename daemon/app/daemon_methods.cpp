// Questions about the daemon as a whole.

#include <unistd.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "daemon/app/selection.hpp"
#include "daemon/host/log.hpp"
#include "daemon/report/metrics.hpp"

namespace schedulerd {
namespace {

Json identity() { return Json::Object{{"pid", ::getpid()}, {"version", SCHEDULERD_VERSION}}; }

Task<Status> answer_ping(Session& session) { co_return session.reply(identity()); }

std::vector<PoolView> visible_pools(const Engine& engine, const Caller& caller) {
  std::vector<PoolView> pools = engine.pools();
  std::erase_if(pools, [&](const PoolView& pool) { return !caller.sees(pool.name); });
  return pools;
}

Task<std::vector<JobView>> visible_views(const Parts& parts, const Caller& caller) {
  const Words names = co_await visible_jobs(parts, caller);
  std::vector<JobView> views;
  views.reserve(names.size());
  const Instant now = read_clocks().wall;
  for (const std::string& name : names) {
    if (auto view = parts.engine.view(name, now)) views.push_back(*std::move(view));
    co_await parts.loop.share();
  }
  co_return views;
}

Census census_for(const Engine& engine, const Caller& caller, const std::vector<JobView>& views) {
  if (!caller.is_guest()) return engine.census();
  Census census{.jobs = std::ssize(views)};
  for (const JobView& view : views) {
    census.running += view.running;
    census.waiting += view.waiting;
  }
  for (const RunId run : engine.open_submissions(caller.owner)) {
    ++(engine.open_run(run)->outcome == Outcome::running ? census.running : census.waiting);
  }
  return census;
}

Task<std::vector<Trouble>> visible_troubles(const Parts& parts, const Caller& caller) {
  std::vector<Trouble> troubles;
  const auto add = [&](std::string_view kind, const Error& error) {
    // A user is told that jobs are at risk, but not about the daemon's files.
    troubles.push_back(
        {kind, "", caller.is_guest() ? "the daemon's " + std::string{kind} + " is in trouble" : error.text()});
  };
  if (const auto trouble = parts.store.trouble()) add("store", *trouble);
  if (const auto stall = parts.store.stall()) add("store", *stall);
  if (const auto& trouble = parts.runner.trouble()) add("runner", *trouble);
  if (const auto& trouble = parts.cluster.trouble(); trouble && !caller.is_guest()) add("cluster", *trouble);
  if (!parts.metrics_listener && !caller.is_guest()) add("metrics", parts.metrics_listener.error());
  const auto standing = parts.definitions.standing();
  for (const Problem& problem : standing->problems) {
    if (problem.is_error() && caller.sees(problem.job)) troubles.push_back({"invalid", problem.job, problem.text()});
    co_await parts.loop.share();
  }
  for (const NodeView& node : caller.is_guest() ? std::vector<NodeView>{} : parts.cluster.nodes()) {
    for (const std::string& job : node.differs) {
      troubles.push_back({"differs", job, "node " + printable(node.name) + " defines it otherwise"});
    }
  }
  for (Trouble& trouble : parts.engine.troubles(read_clocks().wall)) {
    if (caller.sees(trouble.job)) troubles.push_back(std::move(trouble));
  }
  co_return troubles;
}

Json status_notes(const Session& session) {
  Json::Array notes;
  if (!session.runner.has_cgroups()) {
    notes.emplace_back("no cgroup is available: a run is its process group, and limits cannot be enforced");
  }
  const Standing& standing = *session.definitions.standing();
  if (!standing.watching && !session.caller.is_guest())
    notes.emplace_back(on_one_line(standing.watching.error().text()));
  for (const Problem& problem : standing.problems) {
    if (!problem.is_error() && session.caller.sees(problem.job)) notes.emplace_back(on_one_line(problem.text()));
  }
  return notes;
}

Json cluster_status(const ClusterLink& cluster) {
  Json::Array nodes;
  for (const NodeView& node : cluster.nodes()) {
    nodes.emplace_back(Json::Object{{"name", node.name},
                                    {"alive", node.alive},
                                    {"lastSeen", node.last_seen},
                                    {"version", node.version},
                                    {"differs", Json::Array{node.differs.begin(), node.differs.end()}}});
  }
  return Json::Object{{"node", cluster.node()}, {"connected", cluster.is_connected()}, {"nodes", std::move(nodes)}};
}

Task<Status> report_status(Session& session) {
  const Caller& caller = session.caller;
  std::vector<JobView> views;
  if (caller.is_guest()) views = co_await visible_views(session, caller);
  const std::vector<Trouble> troubles = co_await visible_troubles(session, caller);
  const Census census = census_for(session.engine, caller, views);
  Json::Array pools;
  for (const PoolView& pool : visible_pools(session.engine, caller)) {
    pools.emplace_back(Json::Object{{"name", pool.name},
                                    {"limit", pool.size.limit},
                                    {"queue", pool.size.queue},
                                    {"running", pool.running},
                                    {"waiting", pool.waiting}});
  }
  Json status = identity();
  status.add("started", session.started).add("jobs", census.jobs);
  status.add("paused", caller.is_guest() ? count_paused(views) : session.engine.count_paused());
  status.add("running", census.running).add("waiting", census.waiting);
  status.add("pools", std::move(pools)).add("notes", status_notes(session));
  if (session.cluster.is_configured() && !caller.is_guest()) status.add("cluster", cluster_status(session.cluster));

  std::string opening = caller.shown_json(std::move(status)).dump();
  opening.back() = ',';
  ListReply problems{session.call, opening + R"("problems":[)", "]}"};
  for (const Trouble& trouble : troubles) {
    Json problem;
    problem.add("kind", trouble.kind)
        .add("job", trouble.job.empty() ? Json{} : trouble.job)
        .add("message", trouble.message);
    co_await problems.add(caller.shown_json(std::move(problem)).dump());
  }
  problems.finish();
  co_return Status{};
}

Task<Status> report_metrics(Session& session) {
  Result<Pieces> metrics = co_await gather_metrics(session, session.caller);
  if (!metrics) co_return metrics.error();
  co_await session.call.write(R"({"text":")");
  for (std::string& piece : *metrics) {
    const std::string quoted = Json{session.caller.shown(std::move(piece))}.dump();
    co_await session.call.write(std::string_view{quoted}.substr(1, quoted.size() - 2));
  }
  session.call.finish(R"("})");
  co_return Status{};
}

}  // namespace

Task<Result<Pieces>> gather_metrics(const Parts& parts, Caller caller) {
  Readings readings{.owner = caller.owner, .started = parts.started};
  readings.jobs = co_await visible_views(parts, caller);
  const std::vector<Trouble> troubles = co_await visible_troubles(parts, caller);
  readings.pools = visible_pools(parts.engine, caller);
  readings.census = census_for(parts.engine, caller, readings.jobs);
  readings.store_writable = !parts.store.trouble();
  co_return co_await parts.bulk.worker.run([&] {
    for (const Trouble& trouble : troubles) ++readings.problems[std::string{trouble.kind}];
    return render_metrics(parts.bulk.reader, std::exchange(readings, {}));
  });
}

std::vector<Method> daemon_methods() {
  return {{"ping", answer_ping}, {"status", report_status}, {"metrics", report_metrics}};
}

}  // namespace schedulerd
