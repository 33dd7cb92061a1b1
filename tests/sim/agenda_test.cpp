#include "common/engine/agenda.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace schedulerd {
namespace {

TEST(Agenda, GivesTheEarliestWhateverIsMoved) {
  constexpr std::size_t owners = 200;
  std::mt19937 random{7};
  Agenda agenda;
  std::set<Agenda::Entry> expected;
  std::vector<Instant> wakes(2 * owners, never);
  for (int step = 0; step < 20'000; ++step) {
    const bool takes_first = !expected.empty() && random() % 3 == 0;
    Agenda::Entry entry{{}, random() % 2 == 0 ? Agenda::Kind::run : Agenda::Kind::job, random() % owners};
    if (takes_first) entry = *expected.begin();
    Instant& wake = wakes.at(2 * entry.id + (entry.kind == Agenda::Kind::job ? 1 : 0));
    entry.time = wake;
    expected.erase(entry);
    entry.time = random() % 3 == 0 ? never : Instant{1s * (random() % 50)};
    if (entry.time != never) expected.insert(entry);
    agenda.move(entry.kind, entry.id, wake, entry.time);

    const auto first = agenda.first();
    ASSERT_EQ(first.has_value(), !expected.empty());
    ASSERT_TRUE(!first || (expected.contains(*first) && !(*expected.begin() < *first))) << step;
  }
}

}  // namespace
}  // namespace schedulerd
