#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/base/result.hpp"
#include "common/job/process.hpp"
#include "daemon/runner/poller.hpp"

namespace schedulerd::runner {

struct Account {
  uid_t uid = 0;
  gid_t gid = 0;
  std::string name;
  std::string home = "/";
  std::string shell = "/bin/sh";
  std::vector<gid_t> groups;  ///< The supplementary ones; not filled in for the runner's own account.
};

/// Who this process is. A uid without an entry, as in a container, is named by its number.
[[nodiscard]] Account own_account();

/// That of `user` in `group`, each a name, a number or empty. May wait for the network.
Result<Account> find_account(const std::string& user, const std::string& group, const Account& own);

/// Turns this process into `account`. Its standard output becomes theirs too. False, with `errno`, if that fails.
[[nodiscard]] bool become(const Account& account, const Account& own);

/// What the children of a rush of launches have looked up, which takes longer than all the rest of a launch. A run is
/// given only what was looked up after it was asked for, so it misses no change that was made before.
class FoundAccounts {
 public:
  void note(const Process& process, Account account, Deadline looked_up);
  [[nodiscard]] std::optional<Account> find(const Process& process, Deadline asked_for) const;
  void clear() { found_.clear(); }

 private:
  std::map<std::pair<std::string, std::string>, std::pair<Account, Deadline>> found_;
};

}  // namespace schedulerd::runner
