#include <fmt/core.h>
#include <array>

#include "ctl/commands/invocation.hpp"
#include "ctl/render/jobs.hpp"

namespace schedulerd::ctl {
namespace {

void print_changes(const Invocation& call, const Json& result, bool dry_run) {
  struct Change {
    std::string_view key;
    std::string_view done;
    std::string_view planned;
  };
  constexpr std::array<Change, 4> changes{{{"added", "added", "would add"},
                                           {"changed", "changed", "would change"},
                                           {"removed", "removed", "would remove"},
                                           {"runsAtOnce", "runs at once", "would run at once"}}};
  Facts facts;
  for (const Change& change : changes) {
    facts.add(dry_run ? change.planned : change.done, comma_separated(result[change.key]));
  }
  const std::string text = facts.render(call.terminal);
  print(text.empty() ? fmt::format("no job {}\n", dry_run ? "would change" : "changed") : text);
}

int reload(Invocation& call) {
  const bool dry_run = call.arguments.flag("--dry-run");
  const Json result = call.daemon.call("reload", {{"dryRun", dry_run}});
  call.json ? call.print_json(result) : print_changes(call, result, dry_run);
  return complain_of(result["problems"]) ? exit_failed : exit_ok;
}

}  // namespace

Command reload_command() {
  return {
      .usage = "[--dry-run]",
      .about = "Saving a file does this too. Exits with 1 if anything is refused; that keeps its last good definition.",
      .examples = {"schedctl reload --dry-run"},
      .options = {{"--dry-run", "", "Only say what would change, and what would run at once"}},
      .run = reload};
}

}  // namespace schedulerd::ctl
