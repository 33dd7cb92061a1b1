#pragma once

#include <cstddef>

#include "common/job/job.hpp"

namespace schedulerd {

struct CountedProfile {
  SharedProfile profile;
  std::size_t hash = 0;
  std::size_t uses = 0;  ///< Guarded by the table's lock.
};

/// The one copy of an equal profile, to be given back to `release_profile`. Both may be called on any thread.
CountedProfile* acquire_profile(const Profile& profile);
void release_profile(CountedProfile* shared) noexcept;

/// How many different profiles are in use.
std::size_t profiles_in_use();

}  // namespace schedulerd
