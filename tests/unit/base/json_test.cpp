#include "common/base/json.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace schedulerd {
namespace {

std::string complaint(std::string_view text) { return parse_json(text).error().text(); }

TEST(Json, KeepsOrderAndDuplicates) {
  const std::string text = R"({"b":1,"a":[true,null,1.5,"x\n"],"b":{}})";
  EXPECT_EQ(parse_json(text)->dump(), text);
}

TEST(Json, AllowsCommentsAndAByteOrderMark) { EXPECT_EQ(parse_json("\xef\xbb\xbf[1, // one\r\n2]")->dump(), "[1,2]"); }

TEST(Json, NamesCommonSlips) {
  EXPECT_EQ(complaint("[1,\n 2,]"), "line 2, column 4: trailing comma before ']'\n  remove the comma");
  EXPECT_EQ(complaint(R"({"a": 1,})"), "line 1, column 9: trailing comma before '}'\n  remove the comma");
  EXPECT_THAT(complaint("[1, // 2\n]"), testing::HasSubstr("trailing comma"));
  EXPECT_THAT(complaint(R"({"a": [1)"), testing::HasSubstr("ends too early"));
  EXPECT_THAT(complaint("{'a': 1}"), testing::HasSubstr("quote"));
  EXPECT_THAT(complaint("[1 2]"), testing::HasSubstr("comma missing"));
  EXPECT_THAT(complaint("[\"caf\xe9\"]"), testing::HasSubstr("not UTF-8"));
  EXPECT_THAT(complaint(std::string_view{"[]\0[", 4}), testing::HasSubstr("zero byte"));
  EXPECT_THAT(complaint(std::string_view{"[// \0\n]", 7}), testing::HasSubstr("zero byte"));
  EXPECT_EQ(complaint(std::string(100000, '[')), "nested more than 32 deep");
}

TEST(Json, CarriesAnyBytes) {
  const std::string bytes = "a\xff\x01";
  EXPECT_EQ(parse_json(Json::from_bytes(bytes).dump())->if_bytes(), bytes);
  EXPECT_EQ(Json{bytes}.dump(), "\"a\uFFFD\\u0001\"");
}

TEST(Json, StreamsTheItemsOfOneList) {
  std::vector<std::string> taken;
  const auto take = [&](const Json& item, const Json&) { return !taken.emplace_back(item.dump()).empty(); };
  EXPECT_EQ(parse_json(R"({"other":[1],"jobs":[{"a":[2]},3]})", {"jobs", take})->dump(), R"({"other":[1],"jobs":[]})");
  EXPECT_THAT(taken, testing::ElementsAre(R"({"a":[2]})", "3"));
}

TEST(Json, AnItemKeepsNothingOfTheOneBefore) {
  const std::string items = R"({"a":[1,2,3],"b":"long enough for the heap"},{"c":[{}]},[[4],"x"],[5],"y",{},null)";
  std::string taken;
  const auto take = [&](const Json& item, const Json&) { return !(taken += item.dump() + ",").empty(); };
  EXPECT_EQ(parse_json("[" + items + "]", {.take = take})->dump(), "[]");
  EXPECT_EQ(taken, items + ",");
}

TEST(Json, PassesOverItemsThatAreNotWanted) {
  std::string taken;
  const auto take = [&](const Json& item, const Json&) { return !(taken += item.dump()).empty(); };
  const auto is_odd = [](std::size_t index) { return index % 2 == 1; };
  EXPECT_TRUE(parse_json(R"([{"a":[[0]]}, [1], "2", {"b":3}, 4])", {.take = take, .wants = is_odd}));
  EXPECT_EQ(taken, R"([1]{"b":3})");
}

TEST(Json, DoesNotGoBackToAnItemThatWasPassedOver) {
  std::string taken;
  const auto take = [&](const Json& item, const Json&) { return !(taken += item.dump()).empty(); };
  const auto all_but_the_first = [asked = 0](std::size_t) mutable { return ++asked > 1; };
  EXPECT_TRUE(parse_json("[0, [1 /** a **/], 2]", {.take = take, .wants = all_but_the_first}));
  EXPECT_EQ(taken, "[1]2");
}

TEST(Json, EveryWayToEndACommentEndsIt) {
  for (const std::string comment : {"/**/", "/***/", "/** a **/", "/* a\n****/", "// a\r", "// a\r\n", "//\r\r\n"}) {
    std::string taken;
    const auto take = [&](const Json& item, const Json&) { return !(taken += item.dump()).empty(); };
    EXPECT_TRUE(parse_json(fmt::format("[1, {{\"a\":{0} 2}}, /* b */ 3 // c\n]{0}", comment), {.take = take}))
        << comment;
    EXPECT_EQ(taken, R"(1{"a":2}3)") << comment;
  }
}

TEST(Json, ReadsNumbersAndEscapesExactly) {
  EXPECT_EQ(parse_json("[0.1, 1.7976931348623157e308, 9223372036854775807, 9223372036854775808, 1e-999]")->dump(),
            "[0.1,1.7976931348623157e+308,9223372036854775807,9.223372036854776e+18,0]");
  EXPECT_THAT(complaint("[1e999]"), testing::HasSubstr("too large"));
  const std::string long_text = std::string(10'000, 'x') + "\\n" + std::string(10'000, 'y');
  const std::string text = fmt::format(R"({{"{0}":"{0}","\t":"\t"}})", long_text);
  EXPECT_EQ(parse_json(text)->dump(), text);
}

}  // namespace
}  // namespace schedulerd
