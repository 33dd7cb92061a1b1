#include "daemon/runner/account.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <charconv>
#include <optional>
#include <tuple>

#include "common/base/text.hpp"

namespace schedulerd::runner {
namespace {

std::optional<id_t> as_id(const std::string& text) {
  id_t id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  // To the kernel, -1 means "stay who you are".
  if (error != std::errc{} || *end != '\0' || id == static_cast<id_t>(-1)) return std::nullopt;
  return id;
}

Account account_of(const passwd& entry) {
  Account account{entry.pw_uid, entry.pw_gid, entry.pw_name};
  if (*entry.pw_dir != '\0') account.home = entry.pw_dir;
  // Programs such as flock run their commands through $SHELL.
  const std::string_view shell = entry.pw_shell;
  if (!shell.empty() && !shell.ends_with("/nologin") && !shell.ends_with("/false")) account.shell = shell;
  return account;
}

Account account_of(uid_t uid) {
  const passwd* entry = ::getpwuid(uid);
  return entry != nullptr ? account_of(*entry) : Account{uid, uid, std::to_string(uid)};
}

Result<Account> find_user(const std::string& name) {
  if (const passwd* entry = ::getpwnam(name.c_str())) return account_of(*entry);
  if (const auto uid = as_id(name)) return account_of(*uid);
  return Error{"there is no user " + in_quotes(name)};
}

Result<gid_t> find_group(const std::string& name) {
  if (const group* entry = ::getgrnam(name.c_str())) return entry->gr_gid;
  if (const auto gid = as_id(name)) return *gid;
  return Error{"there is no group " + in_quotes(name)};
}

}  // namespace

Account own_account() {
  Account account = account_of(::geteuid());
  account.gid = ::getegid();
  return account;
}

Result<Account> become(const std::string& user, const std::string& group, const Account& own) {
  auto account = user.empty() ? own : find_user(user);
  if (!account) return account;
  if (account->uid == own.uid) account = own;
  const gid_t primary = account->gid;
  if (!group.empty()) {
    const auto gid = find_group(group);
    if (!gid) return gid.error();
    account->gid = *gid;
  }
  if (account->uid == own.uid && account->gid == own.gid) return account;

  const std::string action =
      fmt::format("become user {}{}", in_quotes(account->name), group.empty() ? "" : " in group " + in_quotes(group));
  // Scripts open /dev/stdout anew, which takes a right to the pipe behind it.
  std::ignore = ::fchown(STDOUT_FILENO, account->uid, account->gid);
  // The uid goes last: with it goes the right to change the others.
  if (::initgroups(account->name.c_str(), primary) != 0 || ::setgid(account->gid) != 0 || ::setuid(account->uid) != 0) {
    return os_error(action);
  }
  return account;
}

}  // namespace schedulerd::runner
