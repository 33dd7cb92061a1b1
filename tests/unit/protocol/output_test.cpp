#include "common/protocol/output.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

namespace schedulerd {
namespace {

class Output : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  std::string whole() const {
    std::string text;
    for (auto piece = *read_output(path, 0, 7); !piece.bytes.empty(); piece = *read_output(path, piece.next, 7)) {
      text += piece.bytes;
    }
    return text;
  }

  const std::string path = fmt::format("{}output-{}", testing::TempDir(), ::getpid());
};

std::string pattern(std::int64_t from, std::int64_t size) {
  std::string bytes;
  for (std::int64_t at = from; at < from + size; ++at) bytes += static_cast<char>('a' + at % 23);
  return bytes;
}

TEST_F(Output, IsEmptyWithoutAFile) { EXPECT_EQ(whole(), ""); }

TEST_F(Output, ReplacesAStaleFile) {
  ASSERT_TRUE(OutputWriter(path, 100).append("an earlier run's output"));
  ASSERT_TRUE(OutputWriter(path, 100).append("new"));
  EXPECT_EQ(whole(), "new");
}

TEST_F(Output, KeepsHeadAndTailHoweverItIsWritten) {
  std::mt19937 random{1};
  for (std::int64_t limit = 0; limit < 40; ++limit) {
    OutputWriter writer{path, limit};
    while (writer.size() < 150) {
      ASSERT_TRUE(writer.append(pattern(writer.size(), 1 + random() % (2 * limit + 1))));
      std::string expected = pattern(0, writer.size());
      if (const std::int64_t cut = writer.size() - limit; cut > 0) {
        expected.replace(limit / 2, cut, fmt::format("\n[schedulerd: {} byte{} cut]\n", cut, cut > 1 ? "s" : ""));
      }
      ASSERT_EQ(whole(), expected);
      ASSERT_LE(std::filesystem::file_size(path), output_file_size(writer.size(), limit));
    }
  }
}

TEST_F(Output, NeverShowsAFollowerWrongBytes) {
  constexpr std::int64_t total = 2'000'000;
  const std::jthread writing{[this] {
    OutputWriter writer{path, 4096};
    while (writer.size() < total) EXPECT_TRUE(writer.append(pattern(writer.size(), 500)));
  }};
  for (OutputPiece piece; piece.next < total;) {
    piece = *read_output(path, piece.next);
    const std::string bytes = piece.bytes.substr(piece.bytes.rfind('\n') + 1);
    ASSERT_EQ(bytes, pattern(piece.next - std::ssize(bytes), std::ssize(bytes)));
  }
}

TEST_F(Output, ThatCannotBeStoredIsCountedAsCut) {
  OutputWriter writer{path, 1000};
  ASSERT_TRUE(writer.append("kept"));
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{std::filesystem::file_size(path), before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &tight);
  const Status stored = writer.append("lost");
  ::setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_FALSE(stored);
  EXPECT_TRUE(writer.append("later"));
  EXPECT_EQ(whole(), "kept\n[schedulerd: 9 bytes cut]\n");
}

}  // namespace
}  // namespace schedulerd
