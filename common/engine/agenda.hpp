#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <vector>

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
  void move(Kind kind, std::uint64_t id, Instant& wake, Instant to);

  /// For `more` jobs.
  void make_room(std::size_t more);

  std::optional<Entry> first() const { return heap_.empty() ? std::nullopt : std::optional{heap_.front()}; }

 private:
  std::uint32_t& place_of(Entry entry);
  void put(Entry entry, std::size_t place);
  void settle(Entry entry, std::size_t hole);

  /// Adding to a heap takes the same short time at any size, which is not so of a tree.
  std::vector<Entry> heap_;
  std::vector<std::uint32_t> job_places_;  ///< The ids of jobs are dense.
  absl::flat_hash_map<std::uint64_t, std::uint32_t> run_places_;
};

}  // namespace schedulerd
