#include "common/config/machine.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "common/config/limits.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t most_look_ups = 2000;

bool lacks_file(const std::string& path) { return ::access(path.c_str(), F_OK) != 0 && errno == ENOENT; }

bool lacks_program(const std::string& name) {
  if (name.starts_with('/')) return lacks_file(name);
  constexpr std::array folders{"/usr/local/sbin/", "/usr/local/bin/", "/usr/sbin/", "/usr/bin/", "/sbin/", "/bin/"};
  return std::ranges::all_of(folders, [&](const char* folder) { return lacks_file(folder + name); });
}

template <typename Entry>
bool lacks_account(const std::string& name, int (*look_up)(const char*, Entry*, char*, std::size_t, Entry**)) {
  std::string texts(1 << 16, '\0');
  Entry entry{};
  Entry* found = nullptr;
  const bool is_number = name.find_first_not_of("0123456789") == std::string::npos;
  return !is_number && look_up(name.c_str(), &entry, texts.data(), texts.size(), &found) == 0 && found == nullptr;
}

/// Empty where only the run itself can tell where its program is.
std::string program_of(const Job& job) {
  const Process& process = job.profile().process;
  const Action action = job.action();
  const Words* words = std::get_if<Words>(&action);
  if (words == nullptr || words->empty() || !process.wrapper.empty()) return "";
  const std::string& program = words->front();
  const bool own_path = process.inherit_environment || !process.environment_file.empty() ||
                        std::ranges::count(process.environment, "PATH", &NamedValues::value_type::first) > 0;
  return program.starts_with('/') || (!own_path && program.find('/') == std::string::npos) ? program : "";
}

}  // namespace

bool MachineCheck::is_missing(Thing thing, const std::string& name) {
  if (name.empty()) return false;
  if (const auto known = missing_.find({thing, name}); known != missing_.end()) return known->second;
  if (missing_.size() >= most_look_ups) return false;
  if (thing == Thing::program) return missing_[{thing, name}] = lacks_program(name);
  return missing_[{thing, name}] =
             thing == Thing::user ? lacks_account(name, ::getpwnam_r) : lacks_account(name, ::getgrnam_r);
}

bool MachineCheck::warn(std::span<const Job> jobs, const std::string& file, Problems& problems) {
  std::size_t warnings = 0;
  for (const Job& job : jobs) {
    const auto check = [&](Thing thing, const char* field, const char* noun, const std::string& name) {
      if (!is_missing(thing, name)) return;
      ++warnings;
      problems.push_back({Severity::warning, file, std::string{job.name()}, field,
                          fmt::format("there is no {} {} yet", noun, in_quotes(name)), "its runs fail until there is"});
    };
    // The daemon looks as root, and must not tell a user what lies in folders that are closed to them.
    if (!owner_of(job.name()).empty()) continue;
    check(Thing::program, "command", "program", program_of(job));
    check(Thing::user, "user", "user", job.profile().process.user);
    check(Thing::group, "group", "group", job.profile().process.group);
    if (warnings > max_warnings) break;
  }
  return warnings > 0;
}

}  // namespace schedulerd
