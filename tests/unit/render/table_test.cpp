#include "ctl/render/table.hpp"

#include <gmock/gmock.h>

namespace schedulerd::ctl {
namespace {

Table two_jobs() {
  Table table{{{"JOB", 6}, {"STATE"}, {"OUTCOME", 8}}};
  table.add({{"数据库备份"}, {"running"}, {"failed, exit 23", Tone::bad}});
  table.add({{"poll"}, {"paused"}, {"-"}});
  return table;
}

TEST(DisplayWidth, CountsColumnsRatherThanBytes) {
  EXPECT_EQ(display_width("dump"), 4);
  EXPECT_EQ(display_width("备份-1"), 6);
  EXPECT_EQ(display_width("e\u0301"), 1);
}

TEST(CutTo, NeverSplitsAWideCharacter) {
  EXPECT_EQ(cut_to("数据库", 6), "数据库");
  EXPECT_EQ(cut_to("数据库", 5), "数据…");
  EXPECT_EQ(cut_to("数据库", 4), "数…");
  EXPECT_EQ(cut_to("数据库", 1), "…");
}

TEST(Wrapped, BreaksChineseAnywhereAndAPathNowhere) {
  EXPECT_EQ(wrapped("每天备份数据库", 2, 9), "每天备\n  份数据\n  库");
  EXPECT_EQ(wrapped("see /usr/local/bin/dump", 0, 9), "see\n/usr/local/bin/dump");
}

TEST(Table, AlignsByDisplayWidth) {
  EXPECT_EQ(two_jobs().render({}),
            "JOB         STATE    OUTCOME\n"
            "数据库备份  running  failed, exit 23\n"
            "poll        paused   -\n");
}

TEST(Table, CutsOnlyTheColumnsThatMayGiveWay) {
  EXPECT_EQ(two_jobs().render({.columns = 28}),
            "JOB       STATE    OUTCOME\n"
            "数据库…   running  failed, …\n"
            "poll      paused   -\n");
}

TEST(Table, LeavesOutASpareColumnBeforeItCutsAnother) {
  Table table{{{.title = "WHEN", .spare = true}, {"OUTCOME", 8}}};
  table.add({{"now"}, {"failed, exit 23"}});
  EXPECT_EQ(table.render({.columns = 21}), "WHEN  OUTCOME\nnow   failed, exit 23\n");
  EXPECT_EQ(table.render({.columns = 20}), "OUTCOME\nfailed, exit 23\n");
}

TEST(Table, FitsAnyTerminal) {
  for (std::size_t columns = 7; columns < 40; ++columns) {
    for (const std::string& line : lines_of(two_jobs().render({.columns = columns}))) {
      EXPECT_LE(display_width(line), columns) << line;
    }
  }
}

TEST(Table, KeepsALongCellWholeInAPipeWithoutPaddingTheOthersToIt) {
  const std::string long_text(10'000, 'x');
  Table table{{{"A", 1}, {"B"}}};
  table.add({{long_text}, {"1"}});
  table.add({{"short"}, {"2"}});
  const std::vector<std::string> lines = lines_of(table.render({}));
  EXPECT_EQ(lines[1], long_text + "  1");
  EXPECT_LT(lines[2].size(), 200);
}

TEST(Table, EscapesControlCharacters) {
  Table table{{{"REASON"}}};
  table.add({{"a\x1b[2J\nb\xff"}});
  EXPECT_EQ(table.render({}), "REASON\na\\x1b[2J\\nb\\xff\n");
}

TEST(Table, ColourDoesNotMoveTheColumns) {
  EXPECT_THAT(two_jobs().render({.columns = 80, .colour = true}),
              testing::HasSubstr("数据库备份  running  \x1b[1;31mfailed, exit 23\x1b[0m\n"));
}

TEST(Facts, WrapBesideTheirLabels) {
  Facts facts;
  facts.add("Note", "the clocks go forward on Sunday");
  facts.add("Tags", "");
  facts.add("", "more\nlines");
  EXPECT_EQ(facts.render({.columns = 24}),
            "Note  the clocks go\n"
            "      forward on Sunday\n"
            "      more\n"
            "      lines\n");
}

}  // namespace
}  // namespace schedulerd::ctl
