#include "common/base/file.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

TEST(File, HashesInPiecesAsItWouldWhole) {
  for (const std::size_t size : {0, 100, 300'000}) {
    std::string text;
    while (text.size() < size) text += std::to_string(text.size());
    const Descriptor file{::memfd_create("text", MFD_CLOEXEC)};
    ASSERT_TRUE(write_all(file.get(), text));
    ::lseek(file.get(), 0, SEEK_SET);
    EXPECT_EQ(*hash_all(file.get(), "it", text.size()), stable_hash(text));
    ::lseek(file.get(), 0, SEEK_SET);
    EXPECT_EQ(bool{hash_all(file.get(), "it", 50)}, size == 0);
  }
}

}  // namespace
}  // namespace schedulerd
