#pragma once

#include <sys/resource.h>

#include <optional>
#include <string>
#include <string_view>

#include "common/protocol/messages.hpp"
#include "daemon/runner/account.hpp"
#include "daemon/runner/image.hpp"
#include "daemon/runner/ledger.hpp"

namespace schedulerd::runner {

/// A child copies only the descriptors below this, and those that a run keeps lie above it. So a launch costs the
/// same however many runs are live.
constexpr int low_descriptors = 64;

/// What a child needs on its way from `clone` to `exec`. The runner leaves it untouched until the child is through.
struct Child {
  protocol::Start start;
  Words command;
  Account account;                ///< The runner's, until the child has changed its user.
  std::optional<Account> target;  ///< The job's, if that need not be looked up.
  /// Made by the runner if that needs neither the network nor the user's rights. Otherwise the child makes it, and
  /// must have memory of its own.
  std::optional<Image> image;
  rlimit open_files{};
  LedgerSlot ledger;
  int input = -1;
  int output = -1;
  /// Gets one byte once the runner may close these three, then what `read_findings` reads. `exec` closes it.
  int report = -1;
};

/// Takes the steps from a copy of the runner to the run's program. `child` is a `Child`.
[[noreturn]] void enter_child(void* child);

struct Findings {
  std::optional<Account> account;  ///< If the child has looked it up.
  std::optional<std::string> failure;
};

/// `report` is without its first byte.
[[nodiscard]] Findings read_findings(const Child& child, std::string_view report);

}  // namespace schedulerd::runner
