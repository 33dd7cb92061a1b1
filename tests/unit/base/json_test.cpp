#include "common/base/json.hpp"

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
  EXPECT_THAT(complaint(R"({"a": [1)"), testing::HasSubstr("ends too early"));
  EXPECT_THAT(complaint("{'a': 1}"), testing::HasSubstr("quote"));
  EXPECT_THAT(complaint("[1 2]"), testing::HasSubstr("comma missing"));
  EXPECT_THAT(complaint("[\"caf\xe9\"]"), testing::HasSubstr("not UTF-8"));
  EXPECT_THAT(complaint(std::string_view{"[]\0[", 4}), testing::HasSubstr("zero byte"));
  EXPECT_EQ(complaint(std::string(100000, '[')), "nested more than 32 deep");
}

TEST(Json, CarriesAnyBytes) {
  const std::string bytes = "a\xff\x01";
  EXPECT_EQ(parse_json(Json::from_bytes(bytes).dump())->if_bytes(), bytes);
  EXPECT_EQ(Json{bytes}.dump(), "\"a\uFFFD\\u0001\"");
}

TEST(Json, StreamsTheItemsOfOneList) {
  std::vector<std::string> taken;
  const auto take = [&](Json& item, const Json&) { return !taken.emplace_back(item.dump()).empty(); };
  EXPECT_EQ(parse_json(R"({"other":[1],"jobs":[{"a":[2]},3]})", {"jobs", take})->dump(), R"({"other":[1],"jobs":[]})");
  EXPECT_THAT(taken, testing::ElementsAre(R"({"a":[2]})", "3"));
}

}  // namespace
}  // namespace schedulerd
