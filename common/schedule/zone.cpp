#include "common/schedule/zone.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <list>
#include <map>
#include <mutex>

#include "common/base/file.hpp"
#include "common/base/text.hpp"
#include "common/schedule/scanner.hpp"
#include "common/schedule/zone_rules.hpp"
#include "common/schedule/zone_source.hpp"

namespace schedulerd {

/// What a `Zone` points to. Only `current` may be read without the registry's lock.
struct ZoneEntry {
  std::atomic<const ZoneRules*> current{};
  std::list<ZoneRules> versions;  ///< Old ones stay, as another thread may be reading them.
  ZoneSource source;
  std::uint64_t digest = 0;

  const ZoneRules& rules() const { return *current.load(std::memory_order_acquire); }
};

namespace {

constexpr std::size_t max_zone_file_size = 1 << 20;

/// Abseil remembers every load by its name, failures too, so each gets a spelling of the path that none has had.
std::string spelled_afresh(const std::string& path, std::uint64_t serial) {
  std::string prefix;
  for (; serial != 0; serial /= 2) prefix += serial % 2 != 0 ? "//." : "/.";
  return prefix + path;
}

/// Every zone that the process has used.
class ZoneRegistry {
 public:
  /// Never destroyed: a thread may use a zone while another exits.
  static ZoneRegistry& instance() {
    static auto* const registry = new ZoneRegistry;
    return *registry;
  }

  const ZoneEntry& host() {
    if (host_.current == nullptr) {
      const std::scoped_lock lock{mutex_};
      load(host_, host_zone_source());
    }
    return host_;
  }

  Result<const ZoneEntry*> named(std::string_view name) {
    const std::string key = absl::AsciiStrToLower(std::string{name});
    const std::scoped_lock lock{mutex_};
    if (const auto known = named_.find(key); known != named_.end()) return &known->second;

    const auto source = find(name);
    if (!source) return unknown_zone(name, installed_);
    ZoneEntry& entry = named_[key];
    if (load(entry, *source)) return &entry;
    named_.erase(key);
    return Error{fmt::format("cannot read zone {} from {}", source->name, source->path), "reinstall tzdata"};
  }

  bool refresh() {
    const std::scoped_lock lock{mutex_};
    installed_.clear();
    bool changed = host_.current != nullptr && load(host_, host_zone_source());
    for (auto& [key, entry] : named_) changed |= load(entry, entry.source);
    return changed;
  }

  std::vector<std::string> files() {
    host();
    const std::scoped_lock lock{mutex_};
    // Each release of tzdata changes its index, which thereby stands for the zones that are first used later.
    std::vector<std::string> paths{zone_directory() + "/tzdata.zi"};
    if (!host_.source.path.empty()) paths.push_back(host_.source.path);
    for (const auto& [key, entry] : named_) paths.push_back(entry.source.path);
    std::ranges::sort(paths);
    paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
    return paths;
  }

 private:
  std::optional<ZoneSource> find(std::string_view name) {
    if (auto exact = named_zone_source(name)) return exact;
    if (installed_.empty()) installed_ = installed_zones();
    const auto found = std::ranges::find_if(installed_, [&](auto& zone) { return Scanner::same_word(zone, name); });
    return found != installed_.end() ? named_zone_source(*found) : std::nullopt;
  }

  /// True if the entry has new rules. A file that is missing or half written leaves the old ones in force.
  bool load(ZoneEntry& entry, const ZoneSource& source) {
    const auto bytes = read_file(source.path, max_zone_file_size);
    const std::uint64_t digest = bytes ? stable_hash(*bytes) : 0;
    const bool first = entry.versions.empty();
    if (!first && source == entry.source && digest == entry.digest) return false;

    absl::TimeZone zone;
    if (source.path.empty()) {
      ::tzset();
      absl::LoadTimeZone("libc:localtime", &zone);
    } else if (!bytes || !absl::LoadTimeZone(spelled_afresh(source.path, loads_++), &zone)) {
      // As in the C library, a host that has no zone is on UTC.
      if (!first || (&entry != &host_ && source.name != "UTC")) return false;
    }
    entry.current = &entry.versions.emplace_back(source.name, zone);
    entry.source = source;
    entry.digest = digest;
    return true;
  }

  std::mutex mutex_;
  ZoneEntry host_;
  std::map<std::string, ZoneEntry> named_;  ///< By name in lower case.
  std::vector<std::string> installed_;      ///< Listed only when a name is not spelled exactly.
  std::uint64_t loads_ = 0;
};

}  // namespace

Result<Zone> Zone::named(std::string_view name) {
  const auto entry = ZoneRegistry::instance().named(Scanner::trimmed(name));
  if (!entry) return entry.error();
  Zone zone;
  zone.entry_ = *entry;
  return zone;
}

const ZoneEntry& Zone::entry() const { return is_host() ? ZoneRegistry::instance().host() : *entry_; }

std::string Zone::name() const { return entry().rules().name(); }

ZoneSpan Zone::span_at(UtcSeconds time) const { return entry().rules().span_at(time); }

std::chrono::seconds Zone::offset_at(Instant time) const {
  return std::chrono::seconds{span_at(second_of(time)).offset};
}

LocalSeconds Zone::local_at(Instant time) const { return second_of(time) + offset_at(time).count(); }

Instant Zone::first_showing(std::chrono::local_time<Duration> local) const {
  const Instant as_utc{local.time_since_epoch()};
  for (ZoneSpan span = span_at(second_of(as_utc) - seconds_per_day);; span = span_at(span.end)) {
    const Instant time = as_utc - std::chrono::seconds{span.offset};
    if (time < instant_of(span.end)) return std::max(time, instant_of(span.begin));
  }
}

std::string Zone::format(Instant time) const { return entry().rules().format(second_of(time)); }

bool refresh_zones() { return ZoneRegistry::instance().refresh(); }

std::vector<std::string> zone_files() { return ZoneRegistry::instance().files(); }

}  // namespace schedulerd
