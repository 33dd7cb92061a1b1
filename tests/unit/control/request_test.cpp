#include "daemon/control/request.hpp"

#include <gtest/gtest.h>

#include <random>

namespace schedulerd {
namespace {

Request only_request(std::string_view line) {
  const Message message = parse_message(line);
  EXPECT_FALSE(message.batch);
  EXPECT_EQ(message.requests.size(), 1);
  return message.requests.at(0);
}

TEST(Request, HasItsIdMethodAndParameters) {
  const Request request = only_request(R"({"params":{"job":"dump"},"method":"run","id":"a","jsonrpc":"2.0"})");
  EXPECT_FALSE(request.fault);
  EXPECT_EQ(request.id, Json{"a"});
  EXPECT_EQ(request.method, "run");
  EXPECT_EQ(request.params["job"].text(), "dump");
}

TEST(Request, ANullIdWantsAResponseAndAMissingOneDoesNot) {
  EXPECT_TRUE(only_request(R"({"jsonrpc":"2.0","id":null,"method":"ping"})").id.has_value());
  EXPECT_FALSE(only_request(R"({"jsonrpc":"2.0","method":"ping","params":[]})").id.has_value());
}

TEST(Request, AFaultKeepsTheIdIfThereIsOne) {
  const Request request = only_request(R"({"jsonrpc":"2.0","id":7,"method":"run","params":["dump"]})");
  EXPECT_EQ(request.id, Json{7});
  EXPECT_EQ(to_json(request.fault.value()).dump(),
            R"({"code":-32602,"message":"params must be an object","data":{"remedy":"pass the parameters by name"}})");
}

TEST(Request, EachOfABatchIsJudgedAlone) {
  const Message message = parse_message(R"([1,{"jsonrpc":"2.0","id":1,"method":"ping"}])");
  ASSERT_TRUE(message.batch);
  EXPECT_EQ(message.requests.at(0).fault.value().code, RpcCode::bad_request);
  EXPECT_FALSE(message.requests.at(1).fault);
}

TEST(Request, ADamagedLineAlwaysGivesSomethingToAnswer) {
  std::mt19937 random{1};
  for (int round = 0; round < 5000; ++round) {
    std::string line = R"([{"jsonrpc":"2.0","id":1.5,"method":"pause","params":{"jobs":["a"],"all":true}}])";
    line[random() % line.size()] = static_cast<char>(random());
    line.erase(random() % line.size(), random() % 3);
    const Message message = parse_message(line);
    ASSERT_FALSE(message.requests.empty()) << line;
    const auto& fault = message.requests[0].fault;
    ASSERT_TRUE(!fault || parse_json(to_json(*fault).dump())) << line;
  }
}

}  // namespace
}  // namespace schedulerd
