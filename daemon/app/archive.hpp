#pragma once

#include "daemon/host/worker.hpp"
#include "daemon/store/reader.hpp"

namespace schedulerd {

/// A thread with a connection to the store, for questions that must not hold up the loop.
struct Archive {
  Archive(Loop& loop, const char* name, Reader reader) : reader(std::move(reader)), worker(loop, name) {}

  Reader reader;  ///< For use on `worker` alone.
  Worker worker;
};

}  // namespace schedulerd
