#include "daemon/app/cluster_link.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <stdexcept>

#include "common/base/text.hpp"
#include "daemon/cluster/claims.hpp"
#include "daemon/cluster/tables.hpp"
#include "daemon/host/log.hpp"
#include "daemon/host/process.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t offers_at_once = 256;
constexpr Duration first_pause = 100ms;
constexpr Duration longest_pause = 1s;
/// Others hear of a claim this much later: after its launch, and together with the end of a short run.
constexpr Duration announcement_delay = 10ms;
constexpr Duration longest_catching_up = 1s;
/// Times the number of hosts, so that a large fleet reads no more often than a small one.
constexpr Duration between_readings = 5ms;

std::string new_identity() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

void match_with_store(Reader& reader, std::vector<SharedRecord>& records) {
  std::erase_if(records, [&](SharedRecord& shared) {
    const auto known = reader.due_at(shared.record.job, shared.record.due);
    if (!known) throw std::runtime_error{known.error().message};
    return !match_stored(shared, *known);
  });
}

}  // namespace

ClusterLink::ClusterLink(Loop& loop, Engine& engine, Dispatcher& dispatcher, std::function<Reader()> new_reader)
    : loop_(loop),
      engine_(engine),
      dispatcher_(dispatcher),
      new_reader_(std::move(new_reader)),
      changed_(loop),
      offers_came_(loop),
      announcement_timer_(loop, [this] {
        announcement_ = Announcement::due;
        offers_came_.notify();
      }) {
  dispatcher_.on_fleet_work = [this](const Changes& changes) {
    has_offers_ = changes.has_offers;
    if (has_offers_) offers_came_.notify();
    if (changes.has_enquiries && is_connected()) lines_->news.nudge();
  };
}

void ClusterLink::configure(const Settings& settings) {
  history_ = settings.history;
  if (settings_ == settings.cluster) return;
  settings_ = settings.cluster;
  break_off("its settings have changed");
  nodes_.clear();
  trouble_.reset();
  if (settings_ && !lines_) {
    lines_ = std::make_unique<Lines>(loop_, new_reader_());
    loop_.spawn(keep_in_touch());
    loop_.spawn(keep_offering());
  }
  changed_.notify();
}

void ClusterLink::start() {
  started_ = true;
  changed_.notify();
}

Task<> ClusterLink::leave() {
  leaving_ = true;
  if (!is_connected()) co_return;
  lines_->news.nudge();
  const std::int64_t begun = readings_begun_;
  const auto is_told = [&] {
    return !is_connected() ||
           (readings_done_ > begun && !has_offers_ && !offering_ && announcement_ == Announcement::none);
  };
  co_await wait_until(is_told, Postgres::patience);
}

void ClusterLink::stop() {
  if (!lines_) return;
  for (Postgres* line : {&lines_->news, &lines_->claims}) line->abort();
  for (Worker* worker : {&lines_->news_desk.worker, &lines_->claims_desk}) worker->stop();
}

Task<> ClusterLink::catch_up() {
  if (!settings_ || (trouble_ && phase_ < Phase::catching_up)) co_return;
  lines_->news.nudge();
  const std::int64_t begun = readings_begun_;
  const auto has_read = [&] { return is_connected() ? readings_done_ > begun : trouble_ && phase_ == Phase::away; };
  co_await wait_until(has_read, longest_catching_up);
  (void)co_await dispatcher_.stored();
}

Task<Status> ClusterLink::confirm(const std::string& job) {
  const auto is_confirmed = [&] { return !engine_.share(job).value_or(ShareView{}).unconfirmed; };
  if (!settings_ || is_confirmed()) co_return Status{};
  const auto is_settled = [&] { return !is_connected() || is_confirmed(); };
  co_await wait_until(is_settled, 2 * Postgres::patience);
  if (is_confirmed()) co_return Status{};
  co_return Error{"the cluster's database has not confirmed that", "see whether it holds once the database is back"};
}

Task<> ClusterLink::wait_until(std::function<bool()> is_done, Duration longest) {
  bool is_late = false;
  Timer timer{loop_, [&] {
                is_late = true;
                changed_.notify();
              }};
  timer.start(longest);
  while (!is_late && !is_done()) co_await changed_.wait();
}

Task<> ClusterLink::keep_in_touch() {
  for (Duration pause = first_pause;; pause = std::min(2 * pause, longest_pause)) {
    while (!settings_ || !started_ || leaving_) co_await changed_.wait();
    const std::optional<ClusterSettings> tried = settings_;
    try {
      co_await connect();
      co_await follow();
    } catch (const std::exception& failure) {
      break_off(failure.what());
    }
    if (declared_) pause = first_pause;
    co_await lines_->claims_desk.run([&] { lines_->claims.close(); });
    co_await lines_->news_desk.worker.run([&] { lines_->news.close(); });
    const auto has_other_settings = [&] { return settings_ != tried; };
    co_await wait_until(has_other_settings, pause);
  }
}

Task<> ClusterLink::connect() {
  phase_ = Phase::connecting;
  declared_.reset();
  const std::string address = settings_->postgres;
  member_ = engine_.join(settings_->node.empty() ? host_name() : settings_->node, new_identity());
  (void)co_await dispatcher_.stored();
  co_await lines_->claims_desk.run([&] { open_cluster_database(lines_->claims, address); });
  co_await lines_->news_desk.worker.run([&] {
    open_cluster_database(lines_->news, address);
    lines_->newsreader.emplace(lines_->news, member_);
    lines_->attendance.emplace(lines_->news, member_);
  });
  check_not_broken();
  phase_ = Phase::catching_up;
}

/// Ends only by an exception.
Task<> ClusterLink::follow() {
  co_await read_news();
  phase_ = Phase::in_touch;
  offers_came_.notify();
  log(Level::info, fmt::format("in touch with the cluster, as node {}", printable(member_.name)));
  for (Uptime next_call{};;) {
    const Uptime now = read_clocks().uptime;
    const bool has_news_of_own = leaving_ || declared_ != engine_.fleet_edition();
    if (std::exchange(lines_->roll_changed, false) || has_news_of_own || now >= next_call) {
      next_call = now + Attendance::interval;
      co_await call_roll();
    }
    co_await read_news();
    const Duration shortest = between_readings * std::ranges::count(nodes_, true, &NodeView::alive);
    co_await lines_->news_desk.worker.run([&] {
      lines_->news.idle(shortest, next_call - read_clocks().uptime, [&](std::string_view sender) {
        lines_->roll_changed |= sender == roll_has_changed;
        return sender != member_.identity;
      });
    });
  }
}

Task<> ClusterLink::call_roll() {
  std::optional<std::vector<Job>> jobs;
  if (std::exchange(declared_, engine_.fleet_edition()) != declared_) jobs = engine_.cluster_jobs();
  const Sweeper::Work chores = sweeper_.take_work(history_.runs_per_job, history_.keep, read_clocks().uptime);
  const bool ready = !leaving_;
  Attendance::Call call = co_await lines_->news_desk.worker.run([&] {
    if (jobs) lines_->attendance->declare(*jobs);
    return lines_->attendance->call_roll(ready);
  });
  check_not_broken();
  nodes_ = std::move(call.nodes);
  set_trouble(std::move(call.bar));
  engine_.take_roll(std::move(call.roll), read_clocks());
  dispatcher_.flush();
  if (chores.jobs.empty() && !chores.keep) co_return;
  co_await lines_->news_desk.worker.run([&] { Sweeper::sweep(lines_->news, chores); });
}

Task<> ClusterLink::read_news() {
  check_not_broken();
  const std::int64_t reading = ++readings_begun_;
  const std::vector<Enquiry> enquiries = engine_.take_enquiries();
  Archive& desk = lines_->news_desk;
  for (bool is_first = true, is_last = false; !is_last; is_first = false) {
    News news = co_await desk.worker.run([&] {
      if (is_first) lines_->newsreader->ask(enquiries);
      return lines_->newsreader->next_piece();
    });
    if (!news.records.empty()) {
      (void)co_await dispatcher_.stored();
      co_await desk.worker.run([&] { match_with_store(desk.reader, news.records); });
    }
    check_not_broken();
    is_last = news.bookmark.has_value();
    engine_.take_news(std::move(news), read_clocks());
    dispatcher_.flush();
  }
  if (declared_) readings_done_ = reading;
  changed_.notify();
}

Task<> ClusterLink::keep_offering() {
  while (true) {
    while (!is_connected() || (!has_offers_ && announcement_ != Announcement::due)) co_await offers_came_.wait();
    offering_ = true;
    try {
      if (has_offers_) co_await offer();
      if (announcement_ == Announcement::due) co_await announce_offers();
    } catch (const std::exception& failure) {
      break_off(failure.what());
    }
    offering_ = false;
    changed_.notify();
  }
}

Task<> ClusterLink::offer() {
  const std::vector<Offer> offers = engine_.take_offers(offers_at_once, read_clocks());
  dispatcher_.flush();
  sweeper_.count(offers, history_.runs_per_job);
  const std::vector<Answer> answers =
      co_await lines_->claims_desk.run([&] { return make_offers(lines_->claims, member_, offers); });
  check_not_broken();
  engine_.take_answers(answers, read_clocks());
  dispatcher_.flush();
  if (announcement_ != Announcement::none) co_return;
  announcement_ = Announcement::coming;
  announcement_timer_.start(announcement_delay);
}

// Not within the claim: PostgreSQL lets only one transaction that notifies commit at a time.
Task<> ClusterLink::announce_offers() {
  announcement_ = Announcement::none;
  co_await lines_->claims_desk.run([&] { announce(lines_->claims, member_.identity); });
}

void ClusterLink::break_off(const std::string& why) {
  if (std::exchange(phase_, Phase::away) == Phase::away) return;
  for (Postgres* line : {&lines_->news, &lines_->claims}) line->abort();
  set_trouble(Error{"no cluster job starts here, as the cluster's database is away: " + why});
  engine_.fleet_lost(read_clocks());
  dispatcher_.flush();
  changed_.notify();
}

void ClusterLink::check_not_broken() const {
  if (phase_ == Phase::away) throw std::runtime_error{"the connection was closed"};
}

void ClusterLink::set_trouble(std::optional<Error> trouble) {
  // Once for each outage, however its cause is worded from one try to the next.
  if (trouble && !trouble_) log(Level::error, trouble->text());
  trouble_ = std::move(trouble);
}

}  // namespace schedulerd
