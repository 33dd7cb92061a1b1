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
std::string_view program_of(const Job& job) {
  const Process& process = job.profile().process;
  if (!process.wrapper.empty()) return "";
  const std::string_view program = job.program();
  const bool own_path = process.inherit_environment || !process.environment_file.empty() ||
                        std::ranges::count(process.environment, "PATH", &NamedValues::value_type::first) > 0;
  return program.starts_with('/') || (!own_path && program.find('/') == std::string::npos) ? program : "";
}

}  // namespace

bool MachineCheck::is_missing(Thing thing, std::string_view name) {
  if (name.empty()) return false;
  auto& missing = missing_.at(static_cast<std::size_t>(thing));
  if (const auto known = missing.find(name); known != missing.end()) return known->second;
  if (missing.size() >= most_look_ups) return false;
  const std::string key{name};
  if (thing == Thing::program) return missing[key] = lacks_program(key);
  return missing[key] = thing == Thing::user ? lacks_account(key, ::getpwnam_r) : lacks_account(key, ::getgrnam_r);
}

bool MachineCheck::warn(std::span<const Job> jobs, const std::string& file, Problems& problems) {
  const std::size_t before = warnings_;
  for (const Job& job : jobs) {
    if (warnings_ > max_warnings) break;
    const auto check = [&](Thing thing, const char* field, const char* noun, std::string_view name) {
      if (!is_missing(thing, name)) return;
      ++warnings_;
      problems.push_back({Severity::warning, file, std::string{job.name()}, field,
                          fmt::format("there is no {} {} yet", noun, in_quotes(name)),
                          thing == Thing::program && name.find(' ') != std::string_view::npos
                              ? "make each argument an item of the list, or write the command as one string"
                              : "its runs fail until there is"});
    };
    // The daemon looks as root, and must not tell a user what lies in folders that are closed to them.
    if (!owner_of(job.name()).empty()) continue;
    check(Thing::program, "command", "program", program_of(job));
    check(Thing::user, "user", "user", job.profile().process.user);
    check(Thing::group, "group", "group", job.profile().process.group);
  }
  return warnings_ > before;
}

}  // namespace schedulerd
