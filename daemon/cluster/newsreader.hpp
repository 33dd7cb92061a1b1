#pragma once

#include <span>
#include <string>

#include "common/engine/fleet.hpp"
#include "daemon/cluster/postgres.hpp"

namespace schedulerd {

/// Reads, from one snapshot at a time, what the other hosts have written since the last.
class Newsreader {
 public:
  /// Starts at the member's bookmark, or at the beginning if that is of another database.
  Newsreader(Postgres& database, const Member& member);

  void ask(std::span<const Enquiry> enquiries);
  /// The next piece of what was asked; the last one has a bookmark. Records have the number 0.
  News next_piece();

 private:
  Postgres& database_;
  std::string identity_;
  std::string bookmark_;
  bool is_first_ = true;
};

}  // namespace schedulerd
