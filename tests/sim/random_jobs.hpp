#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>

#include "common/job/job.hpp"

namespace schedulerd {

/// The same throws for the same seed, with any standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::int64_t below(std::int64_t bound) {
    return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(bound));
  }
  bool one_in(std::int64_t chances) { return below(chances) == 0; }
  Duration up_to(Duration most) { return 1ms * below(most / 1ms + 1); }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

 private:
  std::mt19937_64 engine_;
};

/// A job that may use any trigger or policy, the pools "one" and "two", and follow the job `leader`.
Job random_job(Dice& dice, std::string name, const std::string& leader, Instant now);

}  // namespace schedulerd
