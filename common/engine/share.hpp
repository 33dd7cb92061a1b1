#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/engine/fleet.hpp"
#include "common/engine/views.hpp"

// What this host knows of each cluster job's row, and what it has yet to tell. See fleet.hpp.

namespace schedulerd {

struct State;

/// The last time that a job was taken from a silent host.
struct Ousting {
  std::string identity;
  std::int64_t version = 0;   ///< Of the row that it held.
  std::vector<Instant> lost;  ///< The due times of its runs, of which the job's hooks were told.
};
using Oustings = std::vector<Ousting>;

/// See former.hpp.
struct Former {
  Job job;
  std::string state;  ///< A `JobSnapshot`.
  Instant until;
  std::optional<Instant> accounted;  ///< As the fleet's row says, if another host has written it since.
  bool is_told = false;              ///< Its record is among the untold ones.
};

struct Share {
  enum class Standing : std::uint8_t { unknown, asked, current, offered };

  std::int64_t version = 0;            ///< Of the row that this host's state builds on.
  std::int64_t last_offer = 0;         ///< Only rises, so that a host knows a version of its own again.
  Instant accounted = Instant::min();  ///< No due time up to here is to be decided again.
  Instant decided = Instant::min();    ///< The same, once what this host has decided is won.
  Oustings oustings;
  std::vector<SharedRecord> untold;
  std::vector<Former> formers;  ///< Oldest first.
  std::string left;             ///< A `JobSnapshot`: what this host passes on while it does not have the job itself.
  std::optional<Instant> ask_since;  ///< From where this host needs the fleet's records again.
  std::optional<Pause> pause;        ///< A resume gives it an end.
  std::int64_t pause_version = 0;
  bool pause_untold = false;

  // Not stored.
  Standing standing = Standing::unknown;
  bool changed = false;  ///< Since the last offer.
  std::int64_t setbacks = 0;
  Instant learned = Instant::min();  ///< When the row was last read.
  std::vector<Record> elsewhere;     ///< The open records that no run here stands for.
  std::vector<Record> doubted;       ///< Those of them that the news being read has yet to mention.

  struct Holder {
    std::string identity;
    std::string node;
    std::optional<Instant> gone_since;
  };
  std::optional<Holder> holder;  ///< If that is another host.

  /// What the offer that is on its way holds.
  struct Offered {
    Uptime at;
    Duration margin{};  ///< What its lock allows for the answer and the launch.
    bool claims = false;
    std::size_t records = 0;
    std::vector<RunKey> runs;
    RunId next_id = 0;
    Instant decided;
    std::optional<Pause> pause;
  };
  Offered offered;

  bool is_known() const { return standing >= Standing::current; }
};

struct Fleet {
  using Names = std::set<std::string, std::less<>>;

  std::map<std::string, Share, std::less<>> shares;
  Roll::Turns turns;
  Instant joined = Instant::min();  ///< When this host last began to take part.
  Uptime last_step{};               ///< Of the clock.
  Duration round_trip{};            ///< Of the last offer.
  std::int64_t edition = 0;
  Names to_ask;
  std::vector<Enquiry> asked;  ///< Until the last piece of their news has come.
  Names to_offer;
  Names unsaved;
  Names abandoned;
  std::size_t gathered = 0;  ///< How many of the records that are being written have been looked at.
};

/// Whether the job's due times are the fleet's. In a rehearsal the one host is the fleet.
bool is_shared(const State& state, const Job& job);

/// Makes it, and asks for its row, if there is none.
Share& share_of(State& state, std::string_view job);
const Share* find_share(const State& state, std::string_view job);

/// Marks the share to be stored, and to be offered as soon as it may be.
void offer_soon(State& state, std::string_view job);
void ask_again(State& state, std::string_view job);

/// Whether an offer of this host could be won, as far as it knows.
bool may_claim(const State& state, std::string_view job);

/// Notes the new records of cluster jobs as untold.
void gather_records(State& state);

/// Deletes the record of a retry that waits, from the store and for the fleet.
void withdraw_record(State& state, Record record);

void save_shares(State& state);
/// Takes the rows of shares out of `stored`.
void restore_shares(State& state, Stored& stored);

inline bool same_attempt(const Record& a, const Record& b) { return a.due == b.due && a.key.attempt == b.key.attempt; }

}  // namespace schedulerd
