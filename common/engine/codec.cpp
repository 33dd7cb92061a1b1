#include "common/engine/codec.hpp"

#include <concepts>
#include <type_traits>

#include "common/base/json.hpp"

namespace schedulerd {
namespace {

// Each type lists its fields once, for writing and for reading.

template <typename T, typename Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

void fields(Is<Record> auto& record, auto field) {
  field("id", record.key.id);
  field("attempt", record.key.attempt);
  field("cause", record.cause);
  field("due", record.due);
  field("lastDue", record.last_due);
  field("count", record.count);
  field("started", record.started);
  field("finished", record.finished);
  field("outcome", record.outcome);
  field("exitCode", record.exit_code);
  field("signal", record.signal);
  field("reason", record.reason);
  field("cpu", record.cpu_time);
  field("memory", record.peak_memory);
  field("output", record.output_bytes);
  field("node", record.node);
}

void fields(Is<Attempt> auto& attempt, auto field) {
  fields(attempt.record, field);
  field("tail", attempt.output_tail);
}

void fields(Is<Pause> auto& pause, auto field) {
  field("by", pause.by);
  field("reason", pause.reason);
  field("since", pause.since);
  field("until", pause.until);
  field("elapsed", pause.elapsed);
}

void fields(Is<HookMemory::Entry> auto& hook, auto field) {
  field("streak", hook.streak);
  field("called", hook.last_called);
}

void fields(Is<Cursors::value_type> auto& cursor, auto field) {
  field("of", cursor.first);
  field("mark", cursor.second.mark);
  field("phase", cursor.second.phase);
}

void fields(Is<JobSnapshot> auto& job, auto field) {
  field("cursors", job.cursors);
  field("success", job.last_success);
  field("since", job.memory.since);
  field("pause", job.memory.pause);
  field("movedTo", job.memory.move.to);
  field("moveElapsed", job.memory.move.elapsed);
  field("dropsNext", job.memory.move.drops_next);
  field("gap", job.memory.gap);
  field("failures", job.memory.failures);
  field("hooks", job.memory.hook_memory.hooks);
  field("alerted", job.memory.hook_memory.alerted);
  field("expectedFrom", job.memory.expected_from);
  field("overdue", job.memory.overdue);
  field("failing", job.memory.failing);
  field("missed", job.memory.missed);
  field("hookFailure", job.memory.hook_failure);
  field("fault", job.memory.fault);
}

void fields(Is<Run> auto& run, auto field) {
  field("phase", run.phase);
  field("ready", run.ready);
  field("deadline", run.deadline);
  field("elapsed", run.elapsed);
  field("forced", run.forced);
  field("paces", run.paces);
  field("backlog", run.backlog);
  field("stuck", run.stuck);
  field("leave", run.leave);
  field("hook", run.hook);
  field("key", run.key);
  field("stop", run.stop_reason);
  field("previous", run.previous);
}

void fields(Is<SharedRecord> auto& shared, auto field) {
  fields(shared.record, field);
  field("concludes", shared.concludes);
  field("tentative", shared.tentative);
  field("withdrawn", shared.withdrawn);
}

void fields(Is<Ousting> auto& ousting, auto field) {
  field("of", ousting.identity);
  field("version", ousting.version);
  field("lost", ousting.lost);
}

void fields(Is<SharedState> auto& shared, auto field) {
  fields(shared.job, field);
  field("accounted", shared.accounted);
  field("oustings", shared.oustings);
}

void fields(Is<Former> auto& former, auto field) {
  field("job", former.job);
  field("state", former.state);
  field("until", former.until);
  field("accounted", former.accounted);
  field("told", former.is_told);
}

void fields(Is<Share> auto& share, auto field) {
  field("version", share.version);
  field("lastOffer", share.last_offer);
  field("accounted", share.accounted);
  field("decided", share.decided);
  field("oustings", share.oustings);
  field("untold", share.untold);
  field("formers", share.formers);
  field("left", share.left);
  field("askSince", share.ask_since);
  field("pause", share.pause);
  field("pauseVersion", share.pause_version);
  field("pauseUntold", share.pause_untold);
}

void fields(Is<EngineMemory> auto& memory, auto field) {
  field("nextId", memory.next_id);
  field("incarnation", memory.incarnation);
  field("booted", memory.booted);
  field("boot", memory.boot);
  field("offset", memory.offset);
  field("latest", memory.latest);
  field("abandoned", memory.abandoned);
  field("reserved", memory.reserved_until);
  field("reservedIds", memory.reserved_ids);
  field("identity", memory.member.identity);
  field("node", memory.member.name);
  field("bookmark", memory.member.bookmark);
}

template <typename T>
concept Number = std::integral<T> || std::is_enum_v<T>;
template <typename T>
concept Maybe = requires(T value) {
  *value;
  value.reset();
};
template <typename T>
concept List = std::same_as<T, std::vector<typename T::value_type>>;

/// Null for what is empty or zero, which is also what a missing key reads as.
template <typename T>
Json pack(const T& value) {
  if constexpr (Number<T>) {
    return value == T{} ? Json{} : Json{static_cast<std::int64_t>(value)};
  } else if constexpr (std::same_as<T, Instant>) {
    return value.time_since_epoch().count();
  } else if constexpr (std::same_as<T, Duration>) {
    return value.count();
  } else if constexpr (std::same_as<T, std::string>) {
    return value.empty() ? Json{} : Json::from_bytes(value);
  } else if constexpr (std::same_as<T, Job>) {
    return freeze(value);
  } else if constexpr (std::same_as<T, std::optional<int>> || std::same_as<T, std::optional<std::int64_t>>) {
    return value;
  } else if constexpr (Maybe<T>) {
    return value ? pack(*value) : Json{};
  } else if constexpr (List<T>) {
    Json::Array items;
    for (const auto& item : value) items.push_back(pack(item));
    return items.empty() ? Json{} : Json{std::move(items)};
  } else {
    Json::Object members;
    fields(value, [&](const char* key, const auto& member) {
      if (Json packed = pack(member); !packed.is_null()) members.emplace_back(key, std::move(packed));
    });
    return members;
  }
}

template <typename T>
void unpack(const Json& json, T& value) {
  if constexpr (Number<T>) {
    value = static_cast<T>(json.integer());
  } else if constexpr (std::same_as<T, Instant> || std::same_as<T, Duration>) {
    value = T{Duration{json.integer()}};
  } else if constexpr (std::same_as<T, std::string>) {
    value = json.if_bytes().value_or("");
  } else if constexpr (std::same_as<T, Job>) {
    if (Result<Job> job = thaw(json.text())) value = *std::move(job);
  } else if constexpr (std::same_as<T, std::unique_ptr<Attempt>>) {
    if (!json.is_null()) unpack(json, *(value = std::make_unique<Attempt>()));
  } else if constexpr (Maybe<T>) {
    if (!json.is_null()) unpack(json, *(value = typename T::value_type{}));
  } else if constexpr (List<T>) {
    for (const Json& item : json.items()) unpack(item, value.emplace_back());
  } else {
    fields(value, [&](const char* key, auto& member) { unpack(json[key], member); });
  }
}

template <typename T>
T decode(std::string_view text) {
  T value;
  unpack(*parse_json(text), value);
  return value;
}

}  // namespace

JobSnapshot snapshot(const Slot& slot) {
  JobSnapshot job{.last_success = slot.last_success, .memory = slot.memory()};
  job.memory.since = slot.since();
  for (std::size_t trigger = 0; trigger < slot.job.triggers().size(); ++trigger) {
    job.cursors.emplace_back(fingerprint(slot.job, trigger), slot.cursor(trigger));
  }
  return job;
}

std::string encode_job(const JobSnapshot& job) { return pack(job).dump(); }

JobSnapshot decode_job(std::string_view name, std::string_view text) {
  auto job = decode<JobSnapshot>(text);
  if (job.memory.gap) job.memory.gap->job = name;
  return job;
}

std::string encode_run(const Run& run, bool with_definition) {
  // A dump has no line break, so the definition can follow it as it is.
  return with_definition ? pack(run).dump() + '\n' + freeze(run.job) : pack(run).dump();
}

Run decode_run(StoredRecord stored) {
  const std::string_view text = stored.progress;
  const std::size_t end = text.find('\n');
  Run run{.record = std::move(stored.record)};
  unpack(*parse_json(text.substr(0, end)), run);
  if (run.previous) run.previous->record.job = run.record.job;
  if (end != std::string_view::npos) {
    if (auto job = thaw(text.substr(end + 1))) run.job = std::move(*job);
  }
  return run;
}

std::string encode_share(const Share& share) { return pack(share).dump(); }

Share decode_share(std::string_view job, std::string_view text) {
  auto share = decode<Share>(text);
  for (SharedRecord& shared : share.untold) shared.record.job = job;
  std::erase_if(share.formers, [](const Former& former) { return !former.job; });
  return share;
}

std::string encode_shared(const SharedState& shared) { return pack(shared).dump(); }
SharedState decode_shared(std::string_view text) { return decode<SharedState>(text); }

std::string encode_pause(const std::optional<Pause>& pause) { return pack(pause).dump(); }
std::optional<Pause> decode_pause(std::string_view text) { return decode<std::optional<Pause>>(text); }

std::string encode_record(const SharedRecord& shared) { return pack(shared).dump(); }

SharedRecord decode_record(std::string_view job, std::string_view text) {
  auto shared = decode<SharedRecord>(text);
  shared.record.job = job;
  return shared;
}

std::string encode_engine(const EngineMemory& memory) { return pack(memory).dump(); }
EngineMemory decode_engine(std::string_view text) { return text.empty() ? EngineMemory{} : decode<EngineMemory>(text); }

}  // namespace schedulerd
