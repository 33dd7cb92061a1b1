#include "daemon/report/metrics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t piece_bytes = 48 << 10;

/// The samples of one metric, which Prometheus wants together under their heading.
class Family {
 public:
  /// A name that ends in "_total" is a counter's.
  Family(std::string_view name, std::string_view help) : name_(fmt::format("schedulerd_{}", name)), help_(help) {}

  Family& add(std::string_view labels, std::int64_t value) { return sample(labels, fmt::format_int{value}.c_str()); }
  Family& add(std::string_view labels, Duration value) {
    return sample(labels, fmt::to_string(std::chrono::duration<double>{value}.count()));
  }
  Family& add(std::string_view labels, Instant value) { return add(labels, value.time_since_epoch()); }
  template <typename Value>
  Family& add(std::string_view labels, const std::optional<Value>& value) {
    return value ? add(labels, *value) : *this;
  }

  void move_to(Pieces& text) { std::ranges::move(pieces_, std::back_inserter(text)); }

 private:
  Family& sample(std::string_view labels, std::string_view value) {
    if (pieces_.empty()) {
      const char* type = name_.ends_with("_total") ? "counter" : "gauge";
      pieces_.push_back(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help_, type));
    } else if (pieces_.back().size() > piece_bytes) {
      pieces_.emplace_back().reserve(piece_bytes + 1024);
    }
    std::string& text = pieces_.back().append(name_);
    if (!labels.empty()) text.append("{").append(labels).append("}");
    text.append(" ").append(value).append("\n");
    return *this;
  }

  std::string name_;
  std::string_view help_;
  Pieces pieces_;
};

std::string label(std::string_view name, std::string_view value) {
  std::string text = std::string{name} + "=\"";
  for (const char c : printable(value)) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  return text += '"';
}

/// `labels` is empty or ends in a comma. Success and failure are there from zero, so that `increase` sees the first.
void add_outcomes(Family& family, const std::string& labels, const Totals& totals) {
  for (std::size_t number = 0; number < outcome_count; ++number) {
    const auto outcome = static_cast<Outcome>(number);
    const std::int64_t runs = totals.runs.at(number);
    if (runs > 0 || outcome == Outcome::succeeded || outcome == Outcome::failed) {
      family.add(labels + label("outcome", name_of(outcome)), runs);
    }
  }
}

struct JobFamilies {
  std::size_t owner_prefix = 0;  ///< Users know their jobs without their own name in front.
  Family state{"job_state", "1 for the state that the job is in."};
  Family next{"job_next_due_timestamp_seconds", "When the job is next due."};
  Family failures{"job_consecutive_failures", "How many of the job's latest runs failed in a row."};
  Family runs{"job_runs_total", "Runs, and due times that did not run, by final outcome."};
  Family success{"job_last_success_timestamp_seconds", "When the job last succeeded."};
  Family duration{"job_last_duration_seconds", "How long the job's last finished attempt took."};
  Family lateness{"job_last_lateness_seconds", "How long after its due time the job's last finished run started."};

  void add(const JobView& view, const Totals& totals) {
    // Not "job": Prometheus gives that label to what it scrapes.
    const std::string job = label("scheduled_job", view.job.name().substr(owner_prefix));
    state.add(job + ',' + label("state", name_of(view.state)), 1);
    next.add(job, view.next);
    failures.add(job, view.failures);
    add_outcomes(runs, job + ',', totals);
    success.add(job, totals.last_success);
    duration.add(job, totals.last_duration);
    lateness.add(job, totals.last_lateness);
  }

  void move_to(Pieces& text) {
    for (Family* family : {&state, &next, &failures, &runs, &success, &duration, &lateness}) family->move_to(text);
  }
};

Status write_jobs(Pieces& text, Reader& reader, const Readings& readings) {
  std::vector<std::pair<std::string_view, const JobView*>> jobs;
  jobs.reserve(readings.jobs.size());
  for (const JobView& view : readings.jobs) jobs.emplace_back(view.job.name(), &view);
  std::ranges::stable_sort(jobs);

  JobFamilies families{.owner_prefix = readings.owner.empty() ? 0 : readings.owner.size() + 1};
  auto job = jobs.begin();
  Status read = reader.each_totals([&](std::string_view name, const Totals& totals) {
    for (; job != jobs.end() && job->first < name; ++job) families.add(*job->second, {});
    if (job != jobs.end() && job->first == name) families.add(*(job++)->second, totals);
  });
  for (; job != jobs.end(); ++job) families.add(*job->second, {});
  families.move_to(text);
  return read;
}

void write_daemon(Pieces& text, const Readings& readings) {
  const Census& census = readings.census;
  Family{"build_info", "The daemon's version."}.add(label("version", SCHEDULERD_VERSION), 1).move_to(text);
  Family{"start_timestamp_seconds", "When the daemon started."}.add("", readings.started).move_to(text);
  Family{"store_writable", "0 while records cannot be stored."}.add("", readings.store_writable ? 1 : 0).move_to(text);
  Family{"jobs", "Jobs that are defined."}.add("", census.jobs).move_to(text);
  Family{"jobs_paused", "Jobs that are paused."}.add("", count_paused(readings.jobs)).move_to(text);
  Family{"runs_running", "Runs that are live."}.add("", census.running).move_to(text);
  Family{"runs_waiting", "Runs that wait for their time, their turn or a retry."}.add("", census.waiting).move_to(text);

  auto counts = readings.problems;
  for (const char* kind : {"failing", "missed", "stuck", "overdue", "invalid"}) counts.try_emplace(kind, 0);
  Family problems{"problems", "What schedctl status reports, by kind."};
  for (const auto& [kind, count] : counts) problems.add(label("kind", kind), count);
  problems.move_to(text);
}

void write_pools(Pieces& text, const std::vector<PoolView>& pools) {
  Family limit{"pool_limit", "How many runs the pool allows at once."};
  Family queue{"pool_queue_limit", "How many runs may wait for the pool."};
  Family running{"pool_running", "Runs that hold a slot of the pool."};
  Family waiting{"pool_waiting", "Runs that wait for the pool."};
  for (const PoolView& pool : pools) {
    const std::string name = label("pool", pool.name);
    limit.add(name, pool.size.limit);
    queue.add(name, pool.size.queue);
    running.add(name, pool.running);
    waiting.add(name, pool.waiting);
  }
  for (Family* family : {&limit, &queue, &running, &waiting}) family->move_to(text);
}

}  // namespace

std::int64_t count_paused(std::span<const JobView> jobs) {
  return std::ranges::count_if(jobs, [](const JobView& view) { return view.pause.has_value(); });
}

Result<Pieces> render_metrics(Reader& reader, const Readings& readings) {
  Pieces text;
  write_daemon(text, readings);
  write_pools(text, readings.pools);

  const Result<Totals> submitted = reader.submission_totals(readings.owner);
  if (!submitted) return submitted.error();
  Family submissions{"submissions_total", "Finished submissions, by final outcome."};
  add_outcomes(submissions, "", *submitted);
  submissions.move_to(text);

  if (const Status written = write_jobs(text, reader, readings); !written) return written.error();
  return text;
}

}  // namespace schedulerd
