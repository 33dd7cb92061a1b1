#include "common/protocol/messages.hpp"

#include <gtest/gtest.h>

#include <random>
#include <tuple>

#include "common/protocol/wire.hpp"

namespace schedulerd::protocol {
namespace {

Start full_start() {
  return {.key = {7, 2},
          .job = "dump",
          .due = Instant{123456us},
          .action = HttpRequest{"http://a/", "PUT", {{"A", "b"}}, std::string{"\0\xff", 2}, {200, 404}},
          .process = {"user",
                      "group",
                      "/dir",
                      077,
                      5,
                      "in",
                      {{"K", "v"}},
                      "/env",
                      true,
                      {"w"},
                      {"sh", "-c"},
                      {1024, 0.5, 9},
                      2h,
                      3s,
                      Leftovers::kill},
          .output_limit = 99,
          .control_socket = "/socket",
          .inherited = {{"X", ""}}};
}

Message only_message(std::string_view bytes) {
  MessageReader reader;
  reader.feed(bytes);
  Message message = reader.next()->value();
  EXPECT_EQ(reader.unread(), 0);
  return message;
}

TEST(Messages, ArriveWholeWhenFedAByteAtATime) {
  const Start sent = full_start();
  std::string bytes;
  encode(sent, bytes);
  MessageReader reader;
  for (const char byte : bytes) {
    EXPECT_FALSE(reader.next()->has_value());
    reader.feed({&byte, 1});
  }
  const auto got = std::get<Start>(reader.next()->value());
  EXPECT_EQ(std::tie(got.key, got.job, got.due, got.action, got.process, got.output_limit, got.inherited),
            std::tie(sent.key, sent.job, sent.due, sent.action, sent.process, sent.output_limit, sent.inherited));
}

TEST(Messages, FromANewerProgramLoseOnlyWhatIsNew) {
  std::string bytes;
  WireWriter writer{bytes};
  writer.sized([&] { writer.put(std::uint8_t{200}); });
  writer.sized([&] {
    writer.put(static_cast<std::uint8_t>(Message{Warning{}}.index()));
    writer.sized([&] {
      writer.put(std::string{"known"});
      writer.put(std::string{"added later"});
    });
  });
  EXPECT_EQ(std::get<Warning>(only_message(bytes)).text, "known");
}

TEST(Messages, FromAnOlderProgramHaveDefaultsForTheRest) {
  std::string bytes;
  WireWriter writer{bytes};
  writer.sized([&] {
    writer.put(static_cast<std::uint8_t>(Message{Start{}}.index()));
    writer.sized([&] { writer.sized([&] { writer.put(RunId{5}); }); });
  });
  const auto start = std::get<Start>(only_message(bytes));
  EXPECT_EQ(start.key, (RunKey{5, 1}));
  EXPECT_EQ(start.process, Process{});
}

TEST(Messages, KeepTheirFormat) {
  std::string bytes;
  encode(Ack{{0x0101010101010101, 0x02020202}}, bytes);
  EXPECT_EQ(bytes.size(), 25);
  EXPECT_EQ(bytes[4], 5);
  EXPECT_TRUE(bytes.ends_with("\1\1\1\1\1\1\1\1\2\2\2\2"));
}

TEST(Messages, ThatAreDamagedAreRefusedSafely) {
  std::mt19937 random{1};
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string bytes;
    encode(full_start(), bytes);
    bytes[random() % bytes.size()] = static_cast<char>(random());
    MessageReader reader;
    reader.feed(bytes);
    refused += reader.next() ? 0 : 1;
  }
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace schedulerd::protocol
