#include "common/config/source.hpp"

#include <fmt/core.h>
#include <lz4.h>

#include <algorithm>
#include <memory>

#include "common/base/file.hpp"
#include "common/base/text.hpp"
#include "common/config/limits.hpp"

namespace schedulerd {
namespace {

constexpr std::string_view added_prefix = "added:";

}  // namespace

Environment noting(const Environment& environment, UsedVariables& used) {
  return [environment, &used](const std::string& name) { return used[name] = environment(name); };
}

Environment environment_of(const UsedVariables& used) {
  return [used](const std::string& name) { return used.contains(name) ? used.at(name) : std::nullopt; };
}

bool still_hold(const UsedVariables& used, const Environment& environment) {
  return std::ranges::all_of(used,
                             [&](const auto& variable) { return environment(variable.first) == variable.second; });
}

std::string added_source_of(std::string_view job) { return fmt::format("{}{}", added_prefix, job); }

std::optional<std::string_view> added_job_of(std::string_view source) {
  return source.starts_with(added_prefix) ? std::optional{source.substr(added_prefix.size())} : std::nullopt;
}

std::string source_of(const Job& job) {
  return job.profile().source == added_source ? added_source_of(job.name()) : job.profile().source;
}

std::string encode_row(const StoredText& stored) {
  Json variables = Json::Object{};
  for (const auto& [name, value] : stored.variables) variables.add(name, value ? Json::from_bytes(*value) : Json{});
  Json header;
  header.add("firstSeen", stored.first_seen.time_since_epoch().count()).add("variables", std::move(variables));
  if (stored.frozen) header.add("frozen", Json::Array(stored.frozen->begin(), stored.frozen->end()));
  const int size = static_cast<int>(stored.text.size());
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a string would fill it, though little of it is used.
  const auto block = std::make_unique_for_overwrite<char[]>(LZ4_compressBound(size));
  const int packed = LZ4_compress_default(stored.text.data(), block.get(), size, LZ4_compressBound(size));
  return (header.add("size", size).dump() + '\n').append(block.get(), packed);
}

Result<StoredText> decode_row(std::string_view bytes) {
  const std::size_t end = bytes.find('\n');
  const Result<Json> header = parse_json(bytes.substr(0, end));
  if (!header) return header.error();
  StoredText stored{.first_seen = Instant{Duration{(*header)["firstSeen"].integer()}}};
  const int size = static_cast<int>((*header)["size"].integer());
  const std::string_view block = bytes.substr(end + 1);
  stored.text = string_with_room(size);
  stored.text.resize(size);
  if (LZ4_decompress_safe(block.data(), stored.text.data(), static_cast<int>(block.size()), size) != size) {
    return Error{"it is damaged"};
  }
  for (const auto& [name, value] : (*header)["variables"].members()) stored.variables[name] = value.if_bytes();
  if (!(*header)["frozen"].is_null()) stored.frozen.emplace();
  for (const Json& job : (*header)["frozen"].items()) stored.frozen->emplace_back(job.text());
  return stored;
}

Job find_after(const CatalogState& state, const CatalogEdit& edit, std::string_view name) {
  if (const auto edited = edit.jobs.find(name); edited != edit.jobs.end()) return *edited;
  const auto present = state.jobs.find(name);
  return present == state.jobs.end() || edit.touches(source_of(*present)) ? Job{} : *present;
}

void report_missing_leaders(const CatalogState& state, const CatalogEdit& edit, const Source& source, Severity severity,
                            Problems& problems) {
  for (const Job& job : source.followers) {
    for (const Trigger& trigger : job.triggers()) {
      if (trigger.kind != TriggerKind::after || find_after(state, edit, trigger.after_job)) continue;
      problems.push_back({severity, job.profile().source, std::string{job.name()}, "after",
                          "there is no job " + in_quotes(trigger.after_job), "name one that exists, or define it"});
    }
  }
}

Problems problems_after(const CatalogState& state, const CatalogEdit& edit, Severity missing_leader) {
  Problems problems = edit.general_problems;
  const auto add = [&](const Source& source) {
    problems.insert(problems.end(), source.problems.begin(), source.problems.end());
    report_missing_leaders(state, edit, source, missing_leader, problems);
  };
  for (const std::string& name : state.notable) {
    if (!edit.touches(name)) add(state.sources.at(name));
  }
  for (const auto& entry : edit.written) add(entry.second);
  std::ranges::stable_sort(problems, [](const Problem& a, const Problem& b) {
    return std::tie(a.severity, a.file) < std::tie(b.severity, b.file);
  });
  const auto errors = static_cast<std::size_t>(std::ranges::count_if(problems, &Problem::is_error));
  if (problems.size() > errors + max_warnings) {
    problems.resize(errors + max_warnings);
    problems.push_back({.severity = Severity::warning, .message = "there are more warnings than these"});
  }
  return problems;
}

}  // namespace schedulerd
