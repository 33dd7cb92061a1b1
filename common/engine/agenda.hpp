#pragma once

#include <absl/container/btree_set.h>

#include <compare>
#include <cstdint>
#include <optional>

#include "common/base/time.hpp"

namespace schedulerd {

constexpr Instant never = Instant::max();

/// One queue of everything that is due. Each job and each run has at most one entry, and keeps its time.
class Agenda {
 public:
  enum class Kind : std::uint8_t { run, job };

  struct Entry {
    Instant time;
    Kind kind : 1;
    std::uint64_t id : 63;

    friend bool operator<(const Entry& a, const Entry& b) {
      if (a.time != b.time) return a.time < b.time;
      return a.kind != b.kind ? a.kind < b.kind : a.id < b.id;
    }
  };

  /// Moves the entry whose time is kept in `wake`. `never` means no entry.
  void move(Kind kind, std::uint64_t id, Instant& wake, Instant to) {
    if (wake == to) return;
    if (to != never) entries_.insert(Entry{to, kind, id});
    if (wake != never) entries_.erase(Entry{wake, kind, id});
    wake = to;
  }

  std::optional<Entry> first() const { return entries_.empty() ? std::nullopt : std::optional{*entries_.begin()}; }

 private:
  absl::btree_set<Entry> entries_;
};

}  // namespace schedulerd
