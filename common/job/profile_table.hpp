#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <string>

#include "common/job/job.hpp"

namespace schedulerd {

struct CountedProfile {
  SharedProfile profile;
  /// The command of the job that brought the profile, with a zero byte after each word. Jobs of one profile tend to
  /// differ in an argument or two, so each keeps only the words that are not these.
  std::string usual_words;
  std::size_t hash = 0;
  std::atomic<std::size_t> uses = 1;  ///< Falls only under the table's lock.
};

/// The one copy of an equal profile, to be given back to `release_profile`. Both may be called on any thread.
/// `likely` is null, or one that the caller holds and that is tried first.
CountedProfile* acquire_profile(const ProfileView& profile, std::span<const std::string> words, CountedProfile* likely);
void release_profile(CountedProfile* shared) noexcept;

/// How many different profiles are in use.
std::size_t profiles_in_use();

}  // namespace schedulerd
