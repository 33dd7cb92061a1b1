#include <sched.h>
#include <sqlite3.h>
#include <sys/mount.h>

#include <fstream>
#include <map>

#include "common/base/file.hpp"
#include "daemon/store/database.hpp"
#include "tests/unit/store/store_bed.hpp"

namespace schedulerd {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Refusing : public StoreBed {
 protected:
  void SetUp() override {
    StoreBed::SetUp();
    std::vector<Record> records;
    for (RunId id = 1; id <= 500; ++id) records.push_back(run_of("a", id));
    put(records);
    store.reset();
  }

  Database connect() const { return {options.path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE}; }

  void overwrite(std::streamoff offset, const std::string& bytes) const {
    std::fstream{options.path, std::ios::in | std::ios::out}.seekp(offset) << bytes;
  }

  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> contents;
    for (const auto& file : std::filesystem::directory_iterator{folder}) {
      contents[file.path()] = value_of(read_file(file.path(), 1 << 30));
    }
    return contents;
  }

  void expect_refusal(const std::string& words) const {
    const auto before = files();
    const auto opened = Store::open(options);
    ASSERT_FALSE(opened);
    EXPECT_THAT(opened.error().message, HasSubstr(options.path));
    EXPECT_THAT(opened.error().text(), HasSubstr(words));
    EXPECT_NE(opened.error().remedy, "");
    EXPECT_TRUE(files() == before);
  }
};

TEST_F(Refusing, AFileThatIsNoDatabase) {
  overwrite(0, std::string(100, 'x'));
  expect_refusal("corrupt");
}

TEST_F(Refusing, DamageInTheMiddle) {
  overwrite(static_cast<std::streamoff>(std::filesystem::file_size(options.path) / 8192 * 4096),
            std::string(4096, 'x'));
  expect_refusal("corrupt");
}

TEST_F(Refusing, AStoreThatWasCutShort) {
  std::filesystem::resize_file(options.path, std::filesystem::file_size(options.path) / 2);
  expect_refusal("corrupt");
}

TEST_F(Refusing, ALargeStoreWithADamagedTable) {
  connect().execute("INSERT INTO sources VALUES('large', 0, zeroblob(9000000))");
  overwrite(4096, std::string(4096, 'x'));
  expect_refusal("corrupt");
}

TEST_F(Refusing, AnotherProgramsDatabase) {
  std::filesystem::remove(options.path);
  connect().execute("CREATE TABLE theirs(x)");
  expect_refusal("not a store of schedulerd");
}

TEST_F(Refusing, ANewerStore) {
  connect().execute("PRAGMA user_version = 99");
  expect_refusal("newer");
}

TEST_F(Refusing, ANewerStoreWhoseVersionIsStillInItsLog) {
  {
    const Database crashed = connect();
    sqlite3_db_config(crashed.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    crashed.execute("PRAGMA user_version = 99");
  }
  ASSERT_GT(std::filesystem::file_size(options.path + "-wal"), 0);
  expect_refusal("newer");
}

/// Another connection's lock makes every write fail, and needs no privilege.
class Failing : public StoreBed {
 protected:
  void fail_writes() { lock_.emplace(options.path, SQLITE_OPEN_READWRITE).execute("BEGIN IMMEDIATE"); }
  void recover() {
    lock_.reset();
    ASSERT_TRUE(eventually([&] { return lost_at_recovery >= 0; }));
  }

 private:
  std::optional<Database> lock_;
};

TEST_F(Failing, BatchesAreKeptMergedAndWrittenLater) {
  fail_writes();
  EXPECT_FALSE(commit(batch_of({run_of("a", 1, Outcome::running)})));
  EXPECT_THAT(store->trouble()->message, HasSubstr("locked"));
  EXPECT_FALSE(commit(batch_of({run_of("a", 1)})));
  EXPECT_FALSE(commit({.writes = {.jobs = {{"a", "paused"}}}, .sources = {{"file", "text"}}}));
  EXPECT_FALSE(commit({}));
  recover();
  EXPECT_EQ(lost_at_recovery, 0);
  EXPECT_FALSE(store->trouble());
  EXPECT_THAT(value_of(reader().attempts(1)), ElementsAre(run_of("a", 1)));
  reopen();
  EXPECT_EQ(value_of(store->load()).jobs.at(0).state, "paused");
  EXPECT_EQ(value_of(store->load_sources()).size(), 1);
}

TEST_F(Failing, TheBacklogGivesUpOldSuccessesButNothingThatARestartNeeds) {
  options.backlog_limit = 3;
  reopen();
  put({run_of("a", 1, Outcome::waiting)});
  fail_writes();
  EXPECT_FALSE(commit(batch_of({run_of("a", 1), run_of("a", 2, Outcome::running), run_of("a", 3, Outcome::failed)})));
  for (RunId id = 4; id <= 9; ++id) EXPECT_FALSE(commit(batch_of({run_of("a", id)})));
  EXPECT_TRUE(eventually([&] { return store->trouble()->message.ends_with("4 records had to be dropped"); }));
  recover();
  EXPECT_EQ(lost_at_recovery, 4);
  EXPECT_THAT(ids(), ElementsAre(9, 8, 3, 2, 1));
  EXPECT_THAT(removed_outputs(), ElementsAre(4, 5, 6, 7));
  EXPECT_EQ(totals("a").pruned, (Span{march_first + 4min, march_first + 7min}));
}

class FullDisk : public StoreBed {
 protected:
  void SetUp() override {
    StoreBed::SetUp();
    store.reset();
    // In a namespace of its own, the mount cannot outlive a test that crashes.
    if (::unshare(CLONE_NEWNS) != 0 || ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        ::mount("tmpfs", folder.c_str(), "tmpfs", 0, "size=2m") != 0) {
      GTEST_SKIP() << "mounting is not allowed here";
    }
    reopen();
    put({run_of("a", 1)});
  }

  void TearDown() override {
    store.reset();
    ::umount2(folder.c_str(), MNT_DETACH);
    StoreBed::TearDown();
  }

  void fill() const { std::ofstream{folder + "/filler"} << std::string(2 << 20, 'x'); }

  void expect_records_once_there_is_room() const {
    EXPECT_FALSE(commit(batch_of({run_of("a", 2)})));
    EXPECT_THAT(store->trouble()->text(), HasSubstr("full"));
    EXPECT_EQ(ids().back(), 1);
    std::filesystem::remove(folder + "/filler");
    EXPECT_TRUE(eventually([&] { return lost_at_recovery == 0; }));
    EXPECT_THAT(ids(), ElementsAre(2, 1));
  }
};

TEST_F(FullDisk, RecordsArriveOnceThereIsRoom) {
  fill();
  expect_records_once_there_is_room();
}

TEST_F(FullDisk, TheStoreStillOpens) {
  store.reset();
  fill();
  reopen();
  EXPECT_TRUE(store->load());
  expect_records_once_there_is_room();
}

}  // namespace
}  // namespace schedulerd
