#include "daemon/app/definitions.hpp"

#include <absl/strings/strip.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/job/fields.hpp"
#include "daemon/host/process.hpp"
#include "daemon/host/service.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t slice_jobs = 128;
constexpr std::size_t max_logged_problems = 100;

std::size_t size_of(const JobChanges& changes) {
  return changes.added.size() + changes.changed.size() + changes.removed.size();
}

/// The next few changes after the first `skipped`: moved out of `changes`, or copied if that is const.
JobChanges slice_of(auto& changes, std::size_t skipped) {
  JobChanges slice{.at = changes.at};
  const auto take = [&](auto& all, auto& some) {
    const std::size_t first = std::min(skipped, all.size());
    skipped -= first;
    const auto begin = std::make_move_iterator(all.begin());
    some.assign(begin + first, begin + std::min(all.size(), first + slice_jobs - size_of(slice)));
  };
  take(changes.removed, slice.removed);
  take(changes.changed, slice.changed);
  take(changes.added, slice.added);
  return slice;
}

Words names_of(const std::vector<Job>& jobs) {
  Words names;
  for (const Job& job : jobs) names.emplace_back(job.name());
  return names;
}

Batch take_sources(Plan& plan) {
  Batch batch{.removed_sources = std::move(plan.rows_to_delete)};
  for (SourceRow& row : plan.rows_to_write) batch.sources.push_back({std::move(row.name), std::move(row.bytes)});
  return batch;
}

void log_new_problems(const Problems& before, const Problems& after) {
  const auto logged_end = [](const Problems& all) { return all.begin() + std::min(all.size(), max_logged_problems); };
  std::for_each(after.begin(), logged_end(after), [&](const Problem& problem) {
    if (std::find(before.begin(), logged_end(before), problem) != logged_end(before)) return;
    const std::string text{absl::StripPrefix(problem.text(), "warning: ")};  // The level says so.
    log(problem.is_error() ? Level::error : Level::warning, text, printable(problem.job));
  });
}

}  // namespace

Definitions::Definitions(Loop& loop, Engine& engine, Dispatcher& dispatcher, Store& store, Reader reader,
                         std::string config_directory, std::function<void(const Settings&)> settings_changed)
    : loop_(loop),
      engine_(engine),
      dispatcher_(dispatcher),
      store_(store),
      directory_(std::move(config_directory)),
      settings_changed_(std::move(settings_changed)),
      changing_(loop),
      config_watch_(loop, [this] { reload_soon(); }),
      reader_(std::move(reader)),
      loader_(loop, "loader"),
      zone_watch_(loop, loader_, [this] {
        engine_.zones_changed(read_clocks());
        dispatcher_.flush();
      }) {}

Task<Status> Definitions::start() {
  const auto pass = co_await changing_.enter();
  Result<Recalled> recalled = co_await loader_.run([this] { return recall(); });
  if (!recalled) co_return recalled.error();
  // The files are read while the engine is restored.
  Plan plan;
  Task<> planning = loader_.run([&] { plan = watch_and_plan(); });
  const Status restored = restore(*std::move(recalled));
  co_await planning;
  if (!restored) co_return restored;
  const Planner planned = [&] { return std::move(plan); };
  const Change change = co_await load(Mode::apply, planned);
  if (change.refused) co_return Error{"the settings cannot be used", "mend them; \"schedctl check\" tries them out"};
  co_await loader_.run(release_free_memory);
  co_return Status{};
}

Result<Definitions::Recalled> Definitions::recall() {
  auto sources = store_.load_sources();
  if (!sources) return sources.error();
  std::vector<SourceRow> rows;
  for (StoredSource& source : *sources) rows.push_back({std::move(source.name), std::move(source.bytes)});
  auto catalog = Catalog::restore(std::move(rows));
  if (!catalog) return catalog.error();
  catalog_ = *std::move(catalog);
  auto stored = store_.load();
  if (!stored) return stored.error();
  // Its problems are left out, so that the load that follows logs those that still stand.
  return Recalled{*std::move(stored), catalog_.jobs(), {catalog_.settings(), catalog_.pools()}};
}

/// Does not throw, as the loader is at work in the caller's frame.
Status Definitions::restore(Recalled recalled) try {
  for (const StoredRecord& open : recalled.stored.open_records) owners_.emplace(owner_of(open.record.job));
  standing_ = std::make_shared<Standing>(std::move(recalled.standing));
  set_pools();
  engine_.restore(std::move(recalled.stored), std::move(recalled.jobs), read_clocks());
  return {};
} catch (const std::exception& failure) {
  return Error{failure.what()};
}

Task<Definitions::Change> Definitions::reload(bool dry_run) {
  const auto pass = co_await changing_.enter();
  const Planner planner = [&] { return dry_run ? plan_load() : watch_and_plan(); };
  if (dry_run) co_return co_await enact(planner, Mode::preview);
  const Service::Reload notice;
  co_return co_await load(Mode::preview_and_apply, planner);
}

void Definitions::reload_soon() {
  if (!std::exchange(reload_waits_, true)) loop_.spawn(reload_when_free());
}

Task<> Definitions::reload_when_free() {
  const auto pass = co_await changing_.enter();
  reload_waits_ = false;
  const Service::Reload notice;
  const Planner planner = [this] { return watch_and_plan(); };
  co_await load(Mode::apply, planner);
}

Task<Definitions::Change> Definitions::load(Mode mode, const Planner& planner) {
  Change change = co_await enact(planner, mode);
  if (change.refused) co_return change;
  settings_changed_(*standing_->settings);
  co_await expel_former_users();
  engine_.forget_vanished(read_clocks().wall - standing_->settings->history.keep);
  change.stored = co_await dispatcher_.stored();
  co_return change;
}

Plan Definitions::watch_and_plan() {
  const Words paths{fmt::format("{}/{}", directory_, settings_file_name),
                    fmt::format("{}/{}", directory_, jobs_folder_name)};
  watching_ = config_watch_.follow(paths);
  Plan plan = plan_load();
  refusal_ = plan.refused ? plan.problems : Problems{};
  return plan;
}

Plan Definitions::plan_load() {
  const auto stored_row = [this](const std::string& name) {
    auto bytes = reader_.source(name);
    return bytes ? *std::move(bytes) : std::nullopt;
  };
  return catalog_.plan_load(
      {.directory = directory_, .now = read_clocks().wall, .root_only = ::geteuid() == 0, .stored_row = stored_row});
}

Task<Definitions::Change> Definitions::add(AddRequest request) {
  const Planner planner = [&] {
    request.now = read_clocks().wall;
    return catalog_.plan_add(request);
  };
  co_return co_await edit(planner);
}

Task<Definitions::Change> Definitions::remove(std::vector<std::string> names) {
  const Planner planner = [&] { return catalog_.plan_remove(names, read_clocks().wall); };
  co_return co_await edit(planner);
}

Task<Definitions::Change> Definitions::edit(Planner planner) {
  const auto pass = co_await changing_.enter();
  std::vector<Job> displaced;
  Change change = co_await enact(planner, Mode::apply, &displaced);
  if (change.refused) co_return change;
  change.stored = co_await dispatcher_.stored();
  if (change.stored) co_return change;

  const Planner withdraw = [&] { return catalog_.plan_remove(change.names, read_clocks().wall); };
  co_await enact(withdraw, Mode::apply);
  for (const Job& job : displaced) {
    const Planner bring_back = [&] {
      return catalog_.plan_add({.text = to_json(job, catalog_.settings()->defaults.get()).dump(),
                                .owner = std::string{owner_of(job.name())},
                                .now = job.profile().first_seen});
    };
    co_await enact(bring_back, Mode::apply);
  }
  co_return change;
}

/// Appends to `displaced` the present definitions of the jobs that the plan names.
Task<Definitions::Change> Definitions::enact(const Planner& planner, Mode mode, std::vector<Job>* displaced) {
  Change change;
  JobChanges changes;
  Batch sources;
  std::shared_ptr<const Standing> standing = standing_;
  co_await loader_.run([&] {
    Plan plan = planner();
    change = {.refused = plan.refused, .problems = plan.problems, .names = plan.names};
    if (mode != Mode::apply) {
      change.added = names_of(plan.changes.added);
      change.changed = names_of(plan.changes.changed);
      change.removed = plan.changes.removed;
    }
    for (const std::string& name : plan.names) {
      if (Job job = displaced ? catalog_.find(name) : Job{}) displaced->push_back(std::move(job));
    }
    if (!plan.refused) changes = std::move(plan.changes);
    if (mode == Mode::preview) return;
    if (!plan.refused) {
      sources = take_sources(plan);
      catalog_.apply(plan);
    }
    const auto before = std::exchange(standing, survey());
    log_new_problems(before->problems, standing->problems);
  });
  if (mode != Mode::apply) co_await preview(changes, change);
  if (mode == Mode::preview) co_return change;
  standing_ = standing;
  co_await apply(changes, std::move(sources));
  if (size_of(changes) > 1000) {
    (void)co_await dispatcher_.stored();
    co_await loader_.run([&] {
      changes = {};
      release_free_memory();
    });
  }
  co_return change;
}

Task<> Definitions::preview(const JobChanges& changes, Change& change) {
  for (std::size_t done = 0; done < size_of(changes); done += slice_jobs) {
    const Words names = engine_.would_run(slice_of(changes, done), read_clocks());
    change.runs_at_once.insert(change.runs_at_once.end(), names.begin(), names.end());
    co_await loop_.share();
  }
}

Task<> Definitions::apply(JobChanges& changes, Batch sources) {
  set_pools();
  engine_.expect_jobs(changes.added.size());
  std::size_t done = 0;
  do {
    engine_.apply(slice_of(changes, done), read_clocks());
    dispatcher_.flush(std::exchange(sources, {}));
    done += slice_jobs;
    co_await loop_.share();
  } while (done < size_of(changes));
  if (size_of(changes) == 0) co_return;
  const std::string jobs = counted(engine_.census().jobs, "job");
  Service::status(jobs);
  log(Level::info, fmt::format("{}: {} added, {} changed, {} removed", jobs, changes.added.size(),
                               changes.changed.size(), changes.removed.size()));
}

std::shared_ptr<const Standing> Definitions::survey() {
  Standing standing{catalog_.settings(), catalog_.pools(), refusal_.empty() ? catalog_.problems() : refusal_};
  for (InvalidJob& job : catalog_.invalid_jobs()) standing.invalid.emplace(job.name, job);
  const Status zones = zone_watch_.include_new_zones();
  standing.watching = watching_ ? zones : watching_;
  return std::make_shared<Standing>(std::move(standing));
}

void Definitions::welcome(const std::string& owner) {
  if (owners_.insert(owner).second) set_pools();
}

void Definitions::set_pools() {
  for (const auto& [pool, size] : standing_->pools) owners_.emplace(owner_of(pool));
  owners_.erase("");
  engine_.set_pools(standing_->settings->pools(Words{owners_.begin(), owners_.end()}), read_clocks());
}

/// The catalog drops their jobs. That leaves the live runs of those, and their submissions.
Task<> Definitions::expel_former_users() {
  if (owners_.empty()) co_return;
  std::set<std::string> former = owners_;
  co_await loader_.run([&] {
    std::erase_if(former, [&](const std::string& owner) { return catalog_.settings()->access.admits(owner); });
  });
  for (const std::string& owner : former) {
    owners_.erase(owner);
    for (const RunId run : engine_.open_runs_owned_by(owner)) {
      (void)engine_.kill(run, "the settings, which no longer give " + owner + " access", read_clocks());
      co_await dispatcher_.share();
    }
  }
}

}  // namespace schedulerd
