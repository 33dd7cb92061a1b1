#pragma once

#include "common/engine/engine.hpp"

namespace schedulerd {

/// The program `schedulerd`; gives its exit status. Fills in the `host` and `boot` of `engine_options`.
int run_daemon(int argc, char** argv, EngineOptions engine_options = {});

}  // namespace schedulerd
