#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/config/settings.hpp"
#include "daemon/app/archive.hpp"
#include "daemon/app/dispatcher.hpp"
#include "daemon/cluster/attendance.hpp"
#include "daemon/cluster/newsreader.hpp"
#include "daemon/cluster/sweeper.hpp"

namespace schedulerd {

/// Carries the engine's offers to the cluster's database, and the other hosts' news back. Until the settings name a
/// cluster it has no thread and loads no library.
class ClusterLink {
 public:
  ClusterLink(Loop& loop, Engine& engine, Dispatcher& dispatcher, std::function<Reader()> new_reader);

  void configure(const Settings& settings);
  /// Once the engine has its runner.
  void start();
  /// Tells the fleet what is untold, and that this host takes no more turns. Waits a few seconds at most.
  Task<> leave();
  void stop();

  /// Waits, briefly, until all that the fleet has done so far is in the engine and the store.
  Task<> catch_up();
  /// Waits until the database has what was done here to `job`. Any job that is not the cluster's passes at once.
  Task<Status> confirm(const std::string& job);

  bool is_configured() const { return settings_.has_value(); }
  bool is_connected() const { return phase_ == Phase::in_touch; }
  const std::string& node() const { return member_.name; }
  const std::vector<NodeView>& nodes() const { return nodes_; }
  /// Why no cluster job starts here, for as long as that is so.
  const std::optional<Error>& trouble() const { return trouble_; }

 private:
  enum class Phase : std::uint8_t { away, connecting, catching_up, in_touch };
  enum class Announcement : std::uint8_t { none, coming, due };

  /// Two connections, each with its thread, so that a claim never waits behind news.
  struct Lines {
    Lines(Loop& loop, Reader reader) : news_desk(loop, "news", std::move(reader)), claims_desk(loop, "claims") {}

    Postgres news;
    Postgres claims;
    std::optional<Attendance> attendance;
    std::optional<Newsreader> newsreader;
    bool roll_changed = false;
    Archive news_desk;
    Worker claims_desk;
  };

  Task<> keep_in_touch();
  Task<> connect();
  Task<> follow();
  Task<> call_roll();
  Task<> read_news();
  Task<> keep_offering();
  Task<> offer();
  Task<> announce_offers();
  void break_off(const std::string& why);
  void check_not_broken() const;
  void set_trouble(std::optional<Error> trouble);
  Task<> wait_until(std::function<bool()> is_done, Duration longest);

  Loop& loop_;
  Engine& engine_;
  Dispatcher& dispatcher_;
  std::function<Reader()> new_reader_;
  std::optional<ClusterSettings> settings_;
  HistorySettings history_;
  Member member_;
  std::vector<NodeView> nodes_;
  std::optional<Error> trouble_;
  Sweeper sweeper_;
  std::unique_ptr<Lines> lines_;

  Phase phase_ = Phase::away;
  bool started_ = false;
  bool leaving_ = false;
  bool has_offers_ = false;
  bool offering_ = false;
  Announcement announcement_ = Announcement::none;
  std::optional<std::int64_t> declared_;  ///< The `Engine::fleet_edition` that the fleet knows.
  std::int64_t readings_begun_ = 0;
  std::int64_t readings_done_ = 0;
  Condition changed_;
  Condition offers_came_;
  Timer announcement_timer_;
};

}  // namespace schedulerd
