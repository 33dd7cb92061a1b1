#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <string>

namespace schedulerd {

/// Plays a `Trial` for each seed from 1 to `usual`, or for those that SIM_SEEDS=FIRST-LAST picks.
template <typename Trial>
void play_seeds(int usual) {
  const char* chosen = std::getenv("SIM_SEEDS");
  const std::string range = chosen != nullptr ? chosen : "1-" + std::to_string(usual);
  const std::uint64_t last = std::stoull(range.substr(range.find('-') + 1));
  for (std::uint64_t seed = std::stoull(range); seed <= last; ++seed) {
    Trial trial{seed};
    trial.play();
    ASSERT_FALSE(testing::Test::HasFailure()) << trial.history() << "to repeat: SIM_SEEDS=" << seed;
  }
}

}  // namespace schedulerd
