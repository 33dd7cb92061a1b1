#pragma once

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
  std::size_t uses = 0;  ///< Guarded by the table's lock.
};

/// The one copy of an equal profile, to be given back to `release_profile`. Both may be called on any thread.
CountedProfile* acquire_profile(const Profile& profile, std::span<const std::string> words);
void release_profile(CountedProfile* shared) noexcept;

/// How many different profiles are in use.
std::size_t profiles_in_use();

}  // namespace schedulerd
