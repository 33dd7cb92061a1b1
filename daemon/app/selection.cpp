#include "daemon/app/selection.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <clocale>

#include "common/base/text.hpp"
#include "common/job/describe.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_patterns = 1000;

struct Pattern {
  std::string text;
  bool matched = false;
};

struct Filter {
  bool all = false;
  std::vector<Pattern> globs;
  std::vector<Pattern> tags;

  bool takes(const std::string& name, std::span<const std::string> job_tags) {
    bool taken = all;
    for (Pattern& glob : globs) {
      if (::fnmatch(glob.text.c_str(), name.c_str(), 0) == 0) taken = glob.matched = true;
    }
    for (Pattern& tag : tags) {
      if (std::ranges::find(job_tags, tag.text) != job_tags.end()) taken = tag.matched = true;
    }
    return taken;
  }
};

/// On this thread, `?` and `[...]` then stand for a character rather than a byte.
void match_whole_characters() {
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  ::uselocale(utf8);
}

void sort_unique(Words& names) {
  // Names tend to come in long runs, which suit a merge.
  std::ranges::stable_sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

/// Adds to `names` those that pass the filter, and sorts them all.
Task<> scan(const Parts& parts, const Caller& caller, Filter& filter, Words& names) {
  std::vector<Job> jobs = parts.engine.jobs();
  const auto standing = parts.definitions.standing();
  co_await (caller.is_guest() ? parts.guests : parts.bulk).worker.run([&] {
    if (!filter.globs.empty()) match_whole_characters();
    const auto consider = [&](std::string_view name, std::span<const std::string> tags) {
      if (caller.sees(name) && filter.takes(std::string{caller.short_name(name)}, tags)) names.emplace_back(name);
    };
    for (const Job& job : std::exchange(jobs, {})) consider(job.name(), job.profile().tags);
    for (const auto& [name, job] : standing->invalid) consider(name, {});
    sort_unique(names);
  });
}

Status check_matches(const Filter& filter, Unselected unselected) {
  for (const Pattern& glob : filter.globs) {
    if (!glob.matched) return Error{"no job matches " + in_quotes(glob.text)};
  }
  for (const Pattern& tag : filter.tags) {
    if (!tag.matched && unselected == Unselected::refused) return Error{"no job has the tag " + in_quotes(tag.text)};
  }
  return {};
}

}  // namespace

std::vector<Parameter> with_selection(std::vector<Parameter> others) {
  using enum Parameter::Kind;
  others.insert(others.begin(), {{"jobs", texts}, {"tags", texts}, {"all", flag}});
  return others;
}

Task<Result<Words>> select_jobs(const Session& session, Unselected unselected) {
  Filter filter{.all = session.param("all").flag()};
  Words names;
  for (const Json& tag : session.param("tags").items()) filter.tags.push_back({std::string{tag.text()}});
  for (const Json& job : session.param("jobs").items()) {
    if (job.text().find_first_of("*?[") != std::string_view::npos) {
      filter.globs.push_back({std::string{job.text()}});
      continue;
    }
    const std::string& name = names.emplace_back(session.caller.full_name(job.text()));
    if (!session.engine.find(name) && !session.definitions.standing()->invalid.contains(name)) {
      co_return co_await no_such_job(session, name);
    }
    co_await session.loop.share();
  }
  const std::size_t patterns = filter.globs.size() + filter.tags.size();
  if (patterns > max_patterns)
    co_return Error{"a selection has at most " + counted(max_patterns, "glob") + " and tags"};
  if (patterns == 0 && names.empty() && !filter.all) {
    if (unselected == Unselected::refused) co_return Error{"no job is selected", "give names, tags, or all"};
    filter.all = true;
  }
  if (patterns == 0 && !filter.all) {
    co_await session.quick.worker.run([&] { sort_unique(names); });
    co_return names;
  }
  co_await scan(session, session.caller, filter, names);
  if (const Status matched = check_matches(filter, unselected); !matched) co_return matched.error();
  co_return names;
}

Task<Words> visible_jobs(const Parts& parts, const Caller& caller) {
  Filter everything{.all = true};
  Words names;
  co_await scan(parts, caller, everything, names);
  co_return names;
}

Task<Error> no_such_job(const Session& session, std::string name) {
  const auto standing = session.definitions.standing();
  if (const auto invalid = standing->invalid.find(name); invalid != standing->invalid.end()) {
    co_return Error{"job " + in_quotes(name) + " is invalid", invalid->second.why};
  }
  const Caller& caller = session.caller;
  const Words names = co_await visible_jobs(session, caller);
  const std::string remedy = co_await session.own(session.bulk).worker.run([&] {
    std::vector<std::string_view> candidates;
    for (const std::string& other : names) candidates.push_back(caller.short_name(other));
    return did_you_mean(caller.short_name(name), candidates);
  });
  co_return Error{"there is no job " + in_quotes(name), remedy.empty() ? "\"schedctl list\" shows the jobs" : remedy};
}

Zone zone_for(const Engine& engine, std::string_view job) {
  const Job found = engine.find(job);
  return found ? zone_of(found) : Zone{};
}

}  // namespace schedulerd
