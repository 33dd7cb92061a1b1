#include "daemon/store/checkpointer.hpp"

#include <sqlite3.h>

#include <system_error>

namespace schedulerd {
namespace {

constexpr int pages_per_checkpoint = 1000;

void checkpoint_aside(const std::string& path) {
  const Database database{path, SQLITE_OPEN_READWRITE};
  database.execute("PRAGMA wal_checkpoint(PASSIVE)");
}

}  // namespace

Checkpointer::Checkpointer(Database& writer) : writer_(writer) {
  const auto on_commit = [](void* context, sqlite3*, const char*, int pages) {
    auto& self = *static_cast<Checkpointer*>(context);
    if (pages < self.log_pages_) self.moved_pages_ = 0;
    self.log_pages_ = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(writer_.handle(), on_commit, this);
}

Checkpointer::~Checkpointer() { sqlite3_wal_hook(writer_.handle(), nullptr, nullptr); }

// A checkpoint that fails loses nothing, and the next one does its work, so nobody asks how it went.
void Checkpointer::tend() {
  if (running_.valid()) {
    if (running_.wait_for(0s) != std::future_status::ready) return;
    running_ = {};
    // Under steady writes the other thread never sees the log's end. Only the few pages since it began are left.
    if (moved_pages_ > 0) catch_up();
  }
  if (log_pages_ < moved_pages_ + pages_per_checkpoint) return;
  moved_pages_ = log_pages_;
  try {
    running_ = std::async(std::launch::async, checkpoint_aside, writer_.path());
  } catch (const std::system_error&) {  // No thread is to be had.
    catch_up();
  }
}

void Checkpointer::catch_up() {
  sqlite3_wal_checkpoint_v2(writer_.handle(), nullptr, SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
  moved_pages_ = log_pages_;
}

}  // namespace schedulerd
