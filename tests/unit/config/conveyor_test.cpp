#include "common/config/conveyor.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <stdexcept>

namespace schedulerd {
namespace {

constexpr std::int64_t many_batches = 100;

/// Gives how many were sent before the conveyor refused one.
std::int64_t send_numbers(Conveyor& conveyor) {
  std::int64_t sent = 0;
  while (sent < many_batches && conveyor.send({Json{sent}})) ++sent;
  conveyor.finish({Json{sent}});
  return sent;
}

TEST(Conveyor, WorksThroughEveryBatchInOrder) {
  std::vector<std::int64_t> seen;
  Conveyor conveyor{[&](const Json::Array& batch) { return seen.emplace_back(batch.at(0).integer()) >= 0; }};
  EXPECT_EQ(send_numbers(conveyor), many_batches);
  std::vector<std::int64_t> all(many_batches + 1);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(seen, all);
}

TEST(Conveyor, StopsTheSenderSoonAfterTheWorkHasHadEnough) {
  Conveyor conveyor{[](const Json::Array& batch) { return batch.at(0).integer() < 3; }};
  EXPECT_LT(send_numbers(conveyor), 20);
}

TEST(Conveyor, HandsAnExceptionToTheSender) {
  Conveyor conveyor{[](const Json::Array& batch) {
    if (batch.at(0).integer() == 3) throw std::length_error{"too much"};
    return true;
  }};
  EXPECT_THROW(send_numbers(conveyor), std::length_error);
}

}  // namespace
}  // namespace schedulerd
