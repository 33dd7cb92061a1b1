#include "daemon/runner/account.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>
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

std::vector<gid_t> groups_of(const std::string& user, gid_t primary) {
  std::vector<gid_t> groups;
  int count = 64;
  do {
    groups.resize(count);
  } while (::getgrouplist(user.c_str(), primary, groups.data(), &count) < 0);
  groups.resize(std::min(count, NGROUPS_MAX));
  return groups;
}

bool is_same(const Account& a, const Account& b) { return a.uid == b.uid && a.gid == b.gid; }

}  // namespace

Account own_account() {
  Account account = account_of(::geteuid());
  account.gid = ::getegid();
  return account;
}

Result<Account> find_account(const std::string& user, const std::string& group, const Account& own) {
  auto account = user.empty() ? own : find_user(user);
  if (!account) return account;
  if (account->uid == own.uid) account = own;
  const gid_t primary = account->gid;
  if (!group.empty()) {
    const auto gid = find_group(group);
    if (!gid) return gid.error();
    account->gid = *gid;
  }
  if (!is_same(*account, own)) account->groups = groups_of(account->name, primary);
  return account;
}

bool become(const Account& account, const Account& own) {
  if (is_same(account, own)) return true;
  // Scripts open /dev/stdout anew, which takes a right to the pipe behind it.
  std::ignore = ::fchown(STDOUT_FILENO, account.uid, account.gid);
  // The uid goes last: with it goes the right to change the others.
  return ::setgroups(account.groups.size(), account.groups.data()) == 0 && ::setgid(account.gid) == 0 &&
         ::setuid(account.uid) == 0;
}

void FoundAccounts::note(const Process& process, Account account, Deadline looked_up) {
  auto& known = found_[{process.user, process.group}];
  if (looked_up > known.second) known = {std::move(account), looked_up};
}

std::optional<Account> FoundAccounts::find(const Process& process, Deadline asked_for) const {
  const auto known = found_.find({process.user, process.group});
  if (known == found_.end() || known->second.second <= asked_for) return std::nullopt;
  return known->second.first;
}

}  // namespace schedulerd::runner
