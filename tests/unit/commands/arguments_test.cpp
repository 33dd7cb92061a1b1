#include "ctl/commands/arguments.hpp"

#include <gmock/gmock.h>

#include "ctl/client/failure.hpp"

namespace schedulerd::ctl {
namespace {

using testing::ElementsAre;

Arguments parsed(std::string_view command, const std::vector<std::string>& line) {
  return parse_arguments(command_named(command).command(), line);
}

std::string complaint(std::string_view command, const std::vector<std::string>& line) {
  try {
    parsed(command, line);
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.status, exit_usage);
    return failure.error.text();
  }
  return "";
}

TEST(Arguments, WordsAfterTheDashesArriveAsTheyAre) {
  const Arguments arguments = parsed("submit", {"--", "[ -f x ]", "[a,b]", "[]", "", "--json", "--", "--x=", "\xff"});
  EXPECT_THAT(arguments.words, ElementsAre("[ -f x ]", "[a,b]", "[]", "", "--json", "--", "--x=", "\xff"));
  EXPECT_FALSE(arguments.flag("--json"));
}

TEST(Arguments, GlobsAndBracketsAreUntouched) {
  const Arguments arguments =
      parsed("pause", {"[ab]", "--tag", "[x,y]", "db-*", "--tag=[]", "++", "--reason", "[a,b]"});
  EXPECT_THAT(arguments.operands, ElementsAre("[ab]", "db-*", "++"));
  EXPECT_THAT(arguments.options.at("--tag"), ElementsAre("[x,y]", "[]"));
  EXPECT_EQ(arguments.text("--reason"), "[a,b]");
}

TEST(Arguments, AValueMayBeEmptyOrLookLikeAnOption) {
  EXPECT_EQ(parsed("simulate", {"--step", "03:00/-2h"}).text("--step"), "03:00/-2h");
  EXPECT_EQ(parsed("add", {"--nice", "-5"}).text("--nice"), "-5");
  EXPECT_EQ(parsed("pause", {"--reason", "--all"}).text("--reason"), "--all");
  EXPECT_EQ(parsed("pause", {"--reason=", "dump"}).text("--reason"), "");
  EXPECT_EQ(parsed("pause", {"--reason", "", "dump"}).text("--reason"), "");
  EXPECT_EQ(parsed("pause", {"--reason", "--x="}).text("--reason"), "--x=");
}

TEST(Arguments, SlipsAreNamed) {
  EXPECT_EQ(complaint("lsit", {}), "unknown command \"lsit\"\n  did you mean \"list\"?");
  EXPECT_EQ(complaint("list", {"--wacth"}), "unknown option \"--wacth\"\n  did you mean \"--watch\"?");
  EXPECT_EQ(complaint("pause", {"--for", "1h", "--for", "2h"}), "--for is given more than once");
  EXPECT_EQ(complaint("pause", {"--for"}), "--for needs a value");
  EXPECT_EQ(complaint("pause", {"--all=perhaps"}), "--all takes no value");
}

TEST(Commands, EachHasAnExampleAndOptionsThatDoNotClash) {
  for (const CommandEntry& entry : all_commands()) {
    EXPECT_THAT(entry.command().examples, testing::Contains(testing::HasSubstr(std::string{entry.name})));
    EXPECT_TRUE(parsed(entry.name, {"--json"}).flag("--json")) << entry.name;
  }
}

}  // namespace
}  // namespace schedulerd::ctl
