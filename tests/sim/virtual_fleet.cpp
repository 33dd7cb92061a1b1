#include "tests/sim/virtual_fleet.hpp"

#include <algorithm>
#include <set>

namespace schedulerd {
namespace {

constexpr Duration deadly_silence = 5s;

}  // namespace

std::vector<Answer> VirtualDatabase::offer(const Member& member, const std::vector<Offer>& offers, Instant now) {
  ++sequence_;
  std::vector<Answer> answers;
  for (const auto& [job, version, claim, pause, records] : offers) {
    const bool won = claim && (!jobs_.contains(job) || jobs_[job].value.version == claim->base);
    if (won) {
      jobs_[job] = {
          {job, version, member.identity, member.name, claim->state, claim->busy}, member.identity, sequence_};
      locks_[job] = claim->lock ? std::max(locks_[job], std::optional{now + *claim->lock}) : std::nullopt;
    }
    if (pause) pauses_[job] = {{pauses_[job].value.version + 1, *pause}, "", sequence_};
    for (const SharedRecord& shared : records) {
      const std::tuple key{shared.record.due, job, shared.record.key.attempt};
      const bool is_own = !runs_.contains(key) || runs_[key].value.record.node == shared.record.node;
      if (shared.record.outcome == Outcome::lost && runs_.contains(key) && !is_open(runs_[key].value.record.outcome))
        continue;
      if (won || (!shared.tentative && is_own)) runs_[key] = {shared, member.identity, sequence_};
    }
    answers.push_back({job, version, won, pauses_[job].value});
  }
  return answers;
}

News VirtualDatabase::news(const Member& member, const std::vector<Enquiry>& enquiries) const {
  const std::int64_t seen = member.bookmark.empty() ? 0 : std::stoll(member.bookmark);
  const auto is_news = [&](const auto& row) { return row.sequence > seen && row.writer != member.identity; };
  News news{.bookmark = std::to_string(sequence_)};
  if (seen == sequence_ && enquiries.empty()) return news;

  std::map<std::string, bool> names;
  for (const Enquiry& enquiry : enquiries) names[enquiry.job] = true;
  for (const auto& [name, row] : jobs_) {
    if (is_news(row) || is_news(pauses_.at(name))) names.try_emplace(name);
  }
  for (const auto& [name, asked_for] : names) {
    SharedJob& row = news.jobs.emplace_back(jobs_.contains(name) ? jobs_.at(name).value : SharedJob{name});
    if (pauses_.contains(name)) row.pause = pauses_.at(name).value;
    row.asked_for = asked_for;
  }
  for (const auto& entry : runs_) {
    const Record& record = entry.second.value.record;
    const auto asks_for_it = [&](const Enquiry& enquiry) {
      return enquiry.job == record.job && (is_open(record.outcome) || (enquiry.since && record.due >= *enquiry.since));
    };
    if (!is_news(entry.second) && std::ranges::none_of(enquiries, asks_for_it)) continue;
    news.records.emplace_back(entry.second.value).record.key.id = 0;
  }
  return news;
}

Roll VirtualDatabase::call_roll(const Member& member, Instant now, bool tell_abandoned) {
  seen_[member.identity] = now;
  const auto lives = [&](const std::string& identity) { return now - seen_[identity] < deadly_silence; };
  Roll roll{.turns = {.takes_part = true}};
  for (const auto& entry : seen_) {
    if (entry.first != member.identity && lives(entry.first)) roll.turns.peers.push_back({entry.first});
  }
  for (const auto& [name, row] : jobs_) {
    if (tell_abandoned && row.value.busy && locks_[name] < now && !lives(row.writer)) {
      roll.abandoned.emplace_back(name, row.value.version);
    }
  }
  return roll;
}

std::vector<Record> VirtualDatabase::records(std::string_view job) const {
  std::vector<Record> found;
  for (const auto& entry : runs_) {
    if (entry.second.value.record.job == job && !entry.second.value.withdrawn)
      found.push_back(entry.second.value.record);
  }
  return found;
}

VirtualNode::VirtualNode(std::string name, VirtualDatabase& database, Instant start, VirtualRunner::Behaviour behaviour)
    : Simulation(start, {.host = name}, std::move(behaviour)), name_(std::move(name)), database_(database) {}

void VirtualNode::move_offers(Instant now) {
  if (!is_up() || !caught_up_) return;
  if (answers_) {
    command([&](Engine& engine, Now own) { engine.take_answers(*std::exchange(answers_, std::nullopt), own); });
  } else if (offers_) {
    answers_ = database_.offer(*member_, *std::exchange(offers_, std::nullopt), now);
  } else {
    command([&](Engine& engine, Now own) { offers_ = engine.take_offers(2, own); });
    if (offers_->empty()) offers_.reset();
  }
}

void VirtualNode::move_news(Instant now) {
  if (!is_up()) return;
  if (!member_) {
    command([&](Engine& engine, Now) { member_ = engine.join(name_, "store of " + name_); });
    connected_ = now;
  } else if (!news_) {
    command([&](Engine& engine, Now) { news_ = database_.news(*member_, engine.take_enquiries()); });
    member_->bookmark = *news_->bookmark;
  } else {
    take_piece_of_news(now);
  }
}

/// Much smaller pieces than the real ones, so that decisions often fall between them.
void VirtualNode::take_piece_of_news(Instant now) {
  std::vector<SharedRecord>& rest = news_->records;
  const auto end = rest.begin() + std::min<std::ptrdiff_t>(std::ssize(rest), 2);
  News piece{std::exchange(news_->jobs, {}), {rest.begin(), end}, end == rest.end() ? news_->bookmark : std::nullopt};
  rest.erase(rest.begin(), end);
  std::erase_if(piece.records, [&](SharedRecord& shared) {
    std::vector<Record> stored;
    std::ranges::copy_if(records(), std::back_inserter(stored), [&](const Record& own) {
      return own.due == shared.record.due && own.job == shared.record.job && own.cause != Cause::hook;
    });
    return !match_stored(shared, stored);
  });
  command([&](Engine& engine, Now own) { engine.take_news(std::move(piece), own); });
  if (!rest.empty()) return;

  news_.reset();
  caught_up_ = true;
  Roll roll = database_.call_roll(*member_, now, now - connected_ >= deadly_silence);
  roll.called = Simulation::now().uptime;
  roll.turns.lead = lead;
  command([&](Engine& engine, Now own) { engine.take_roll(std::move(roll), own); });
}

void VirtualNode::cut_line() {
  if (member_ && is_up()) command([](Engine& engine, Now own) { engine.fleet_lost(own); });
  member_.reset();
  caught_up_ = false;
  offers_.reset();
  answers_.reset();
  news_.reset();
}

}  // namespace schedulerd
