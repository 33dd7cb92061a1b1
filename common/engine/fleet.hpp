#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/job/stored.hpp"

// What the engine and the cluster's database say to each other.
//
// The database has a row for each cluster job, with a version and the job's state. A host decides a due time as it
// would alone, and offers the result as the next version. The one whose offer is taken may launch; any other takes back
// what it decided. A host that has open runs holds the job, and the others leave it alone.

namespace schedulerd {

/// A record as all hosts know it: by job, due time and attempt. Each host gives it a number of its own.
struct SharedRecord {
  Record record;
  bool concludes = false;
  bool tentative = false;  ///< It stands only if the claim that it goes with is won.
  bool withdrawn = false;  ///< A retry that will not come after all: every host deletes its record.
};

/// A job's latest pause or resume. Any host may set it, whoever holds the job.
struct SharedPause {
  std::int64_t version = 0;
  std::string text;
};

/// A new version of a job's row. It is won if the row still has the version `base`.
struct Claim {
  std::int64_t base = 0;
  std::string state;
  bool busy = false;             ///< The host has open runs, and so holds the job.
  std::optional<Duration> lock;  ///< Keeps the hold at least this long though the host falls silent; none ends a lock.
};

/// All that one host has to tell about one job.
struct Offer {
  std::string job;
  std::int64_t version = 0;
  std::optional<Claim> claim;
  std::optional<std::string> pause;
  std::vector<SharedRecord> records;  ///< No two are the same attempt.
};

struct Answer {
  std::string job;
  std::int64_t version = 0;  ///< That of the offer.
  bool won = false;
  SharedPause pause;
};

/// Asks for a job's row and open records, whoever wrote them, and for its records from `since` on.
struct Enquiry {
  std::string job;
  std::optional<Instant> since;
};

struct SharedJob {
  std::string name;
  std::int64_t version = 0;  ///< 0 if it has no row.
  std::string writer;        ///< The `Member::identity` of the host that wrote it,
  std::string node;          ///< and its name.
  std::string state;
  bool busy = false;
  SharedPause pause;
  bool asked_for = false;
};

/// What other hosts have written, and what was asked for.
struct News {
  std::vector<SharedJob> jobs;
  /// By due time. Each has the number 0, or that which `match_stored` gave it.
  std::vector<SharedRecord> records;
  std::optional<std::string> bookmark;  ///< Where the next news starts. Opaque to the engine.
};

/// Gives a record the number of `stored`, this host's records of the same due time. False if those say more.
bool match_stored(SharedRecord& shared, std::span<const Record> stored);

struct Member {
  std::string identity;  ///< Of its store, so that two hosts with one name are not taken for each other.
  std::string name;
  std::string bookmark;
};

/// Who takes turns at the jobs. Told again every second or so.
struct Roll {
  struct Peer {
    std::string identity;
    std::set<std::string, std::less<>> abstains;  ///< Jobs that it does not have as this host has them.
    bool operator==(const Peer&) const = default;
  };
  struct Turns {
    bool takes_part = false;  ///< This host does.
    Duration lead{};          ///< How far its clock is ahead of the others.
    std::vector<Peer> peers;
    bool operator==(const Turns&) const = default;
  };
  Uptime called;  ///< Before the clocks were compared.
  Turns turns;
  /// Jobs, with their version, whose holder has fallen silent and whose lock has run out.
  std::vector<std::pair<std::string, std::int64_t>> abandoned;
};

/// How far a command on a cluster job has got.
struct ShareView {
  bool unconfirmed = false;   ///< The database has yet to take something that this host did.
  std::int64_t setbacks = 0;  ///< How often this host has had to take something back.
};

}  // namespace schedulerd
