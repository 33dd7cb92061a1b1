#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "common/job/job.hpp"

namespace schedulerd {

struct KeptProfile {
  SharedProfile profile;
  /// The command of the job that brought the profile, with a zero byte after each word. Jobs of one profile tend to
  /// differ in an argument or two, so each keeps only the words that are not these.
  std::string usual_words;
};

/// The one copy of an equal profile, to be given back to `release_profile`. Both may be called on any thread.
/// `likely` is null, or one that the caller holds and that is tried first, as a whole and part by part.
const KeptProfile* acquire_profile(const ProfileView& profile, std::span<const std::string> words,
                                   const KeptProfile* likely);
void release_profile(const KeptProfile* kept) noexcept;

/// How many different profiles are in use.
std::size_t profiles_in_use();

}  // namespace schedulerd
