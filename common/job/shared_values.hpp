#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>

namespace schedulerd {

/// A value that is kept once for all who use it.
template <typename Value>
struct Counted : Value {
  std::size_t hash = 0;
  mutable std::atomic<std::size_t> uses = 1;  ///< Falls only under its table's lock.
};

/// The one copy of each value that is in use. Any thread may call.
template <typename Value>
class SharedValues {
 public:
  /// The copy that `is_wanted`, or else a new one from `make`. `likely` is null, or one that the caller holds, and is
  /// tried before there is need of a lock or of `hash_of`.
  const Value& acquire(const Value* likely, const auto& is_wanted, const auto& hash_of, const auto& make) {
    if (likely != nullptr && is_wanted(*likely)) return use(static_cast<const Entry&>(*likely));
    const std::size_t hash = hash_of();
    Shard& shard = shard_of(hash);
    const std::lock_guard locked{shard.lock};
    if (const auto found = shard.entries.find(std::pair{hash, &is_wanted}); found != shard.entries.end()) {
      return use(**found);
    }
    std::unique_ptr<const Entry> entry{new Entry{make(), hash}};
    shard.entries.insert(entry.get());
    return *entry.release();
  }

  /// Hands over the copy if that was its last use.
  std::unique_ptr<const Counted<Value>> release(const Value& value) noexcept {
    const auto* entry = &static_cast<const Entry&>(value);
    Shard& shard = shard_of(entry->hash);
    const std::lock_guard locked{shard.lock};
    if (--entry->uses > 0) return nullptr;
    shard.entries.erase(entry);
    return std::unique_ptr<const Entry>{entry};
  }

  std::size_t size() {
    std::size_t count = 0;
    for (Shard& shard : shards_) {
      const std::lock_guard locked{shard.lock};
      count += shard.entries.size();
    }
    return count;
  }

 private:
  using Entry = Counted<Value>;

  /// Serves as both the hash and the equality of a set. What is looked for is a pair of a hash and a test.
  struct ByValue {
    using is_transparent = void;
    std::size_t operator()(const Entry* entry) const { return entry->hash; }
    bool operator()(const Entry* a, const Entry* b) const { return a == b; }
    template <typename Test>
    std::size_t operator()(std::pair<std::size_t, Test> wanted) const {
      return wanted.first;
    }
    template <typename Test>
    bool operator()(const Entry* entry, std::pair<std::size_t, Test> wanted) const {
      return entry->hash == wanted.first && (*wanted.second)(*entry);
    }
  };

  /// With one lock for all, the threads that read a file of unlike jobs would mostly wait for each other.
  struct Shard {
    std::mutex lock;
    absl::flat_hash_set<const Entry*, ByValue, ByValue> entries;
  };

  // A set goes by the low bits.
  Shard& shard_of(std::size_t hash) { return shards_[(hash >> 24) % shards_.size()]; }

  static const Value& use(const Entry& entry) {
    ++entry.uses;
    return entry;
  }

  std::array<Shard, 64> shards_;
};

}  // namespace schedulerd
