#pragma once

#include <string_view>

#include "common/job/record.hpp"

namespace schedulerd {

/// An outcome's letter in a timeline.
inline char letter_of(Outcome outcome) {
  if (is_failure(outcome)) return 'f';
  if (is_open(outcome)) return 'r';
  if (outcome == Outcome::missed) return 'm';
  if (outcome == Outcome::killed) return 'k';
  return outcome == Outcome::succeeded ? 'o' : 's';
}

/// Where several things happened and only one can be shown, the one that most needs attention wins.
inline bool outranks(char letter, char other) {
  constexpr std::string_view order = "fmrkosd ";
  return order.find(letter) < order.find(other);
}

}  // namespace schedulerd
