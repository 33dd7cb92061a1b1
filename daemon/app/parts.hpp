#pragma once

#include "daemon/app/archive.hpp"
#include "daemon/app/cluster_link.hpp"
#include "daemon/app/definitions.hpp"
#include "daemon/app/options.hpp"

namespace schedulerd {

/// The running daemon, as the methods of the socket see it.
struct Parts {
  const Options& options;
  Instant started;
  Loop& loop;
  Engine& engine;
  Store& store;
  Feed& feed;
  RunnerLink& runner;
  Dispatcher& dispatcher;
  ClusterLink& cluster;
  Definitions& definitions;
  Archive& quick;   ///< For work that costs the same at any number of jobs,
  Archive& bulk;    ///< and for the rest.
  Archive& guests;  ///< For work that a user named by `access` can make long.
  Worker& users;    ///< For the user database, which may hang.
  Turnstile& submitting;
  const Status& metrics_listener;
};

}  // namespace schedulerd
