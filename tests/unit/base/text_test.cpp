#include "common/base/text.hpp"

#include <gtest/gtest.h>

#include <array>

#include "common/base/time.hpp"

namespace schedulerd {
namespace {

TEST(Text, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("备份\n\x1b[2J\xc2\x9b\xff"), R"(备份\n\x1b[2J\xc2\x9b\xff)");
  EXPECT_FALSE(is_utf8("\xed\xa0\x80"));
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  constexpr std::array<std::string_view, 2> keys{"cron", "timeout"};
  EXPECT_EQ(did_you_mean("corn", keys), R"(did you mean "cron"?)");
  EXPECT_EQ(did_you_mean("banana", keys), "");
}

TEST(Time, IsFormatted) {
  EXPECT_EQ(format_utc(Instant{10s}), "1970-01-01T00:00:10Z");
  EXPECT_EQ(format_utc(Instant{250ms}), "1970-01-01T00:00:00.25Z");
  EXPECT_EQ(format_duration(90min + 5ms), "1h30m5ms");
  EXPECT_EQ(format_roughly(9h + 10min), "9h");
  EXPECT_EQ(format_roughly(1500ms), "1.5s");
}

}  // namespace
}  // namespace schedulerd
