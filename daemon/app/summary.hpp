#pragma once

#include <span>
#include <string>

#include "daemon/app/method.hpp"

namespace schedulerd {

/// The summary of docs/socket.md, for one job that is in force or invalid.
Task<Result<Json>> summary_of(const Session& session, std::string name);

/// Replies with the summaries of `names`, in `list`. With `failed`, only of the jobs that need attention.
Task<Status> send_summaries(const Session& session, std::span<const std::string> names, ListReply list,
                            bool failed = false);

}  // namespace schedulerd
