#pragma once

#include <sys/types.h>

#include <string>

#include "common/base/result.hpp"

namespace schedulerd::runner {

struct Account {
  uid_t uid = 0;
  gid_t gid = 0;
  std::string name;
  std::string home = "/";
  std::string shell = "/bin/sh";
};

/// Who this process is. A uid without an entry, as in a container, is named by its number.
[[nodiscard]] Account own_account();

/// Turns this process into `user` and `group`, each a name, a number or empty, with the user's supplementary groups.
/// Its standard output becomes theirs too. May wait for the network.
Result<Account> become(const std::string& user, const std::string& group, const Account& own);

}  // namespace schedulerd::runner
