#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "common/engine/simulation.hpp"

namespace schedulerd {

/// Does in memory what the statements of daemon/cluster do in PostgreSQL.
class VirtualDatabase {
 public:
  std::vector<Answer> offer(const Member& member, const std::vector<Offer>& offers, Instant now);
  News news(const Member& member, const std::vector<Enquiry>& enquiries) const;
  Roll call_roll(const Member& member, Instant now, bool tell_abandoned);

  /// By due time.
  std::vector<Record> records(std::string_view job) const;

 private:
  template <typename T>
  struct Written {
    T value;
    std::string writer;
    std::int64_t sequence = 0;
  };

  std::int64_t sequence_ = 0;
  std::map<std::string, Written<SharedJob>> jobs_;
  std::map<std::string, std::optional<Instant>> locks_;
  std::map<std::string, Written<SharedPause>> pauses_;
  std::map<std::tuple<Instant, std::string, int>, Written<SharedRecord>> runs_;
  std::map<std::string, Instant> seen_;
};

/// A virtual machine with a line to that database, on which each message travels when it is told to.
class VirtualNode : public Simulation {
 public:
  VirtualNode(std::string name, VirtualDatabase& database, Instant start, VirtualRunner::Behaviour behaviour);

  const std::string& name() const { return name_; }

  // Each moves one exchange on by a stage: sent, carried out, answered. `now` is the database's time.
  void move_offers(Instant now);
  void move_news(Instant now);

  /// What is on its way is lost. The node connects again at its next `move_news`.
  void cut_line();

  Duration lead{};  ///< Of its clock.

 private:
  void take_piece_of_news(Instant now);

  std::string name_;
  VirtualDatabase& database_;
  std::optional<Member> member_;
  Instant connected_;
  bool caught_up_ = false;
  std::optional<std::vector<Offer>> offers_;
  std::optional<std::vector<Answer>> answers_;
  std::optional<News> news_;
};

}  // namespace schedulerd
