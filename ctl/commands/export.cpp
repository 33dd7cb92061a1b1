#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {
namespace {

int export_jobs(Invocation& call) {
  if (call.json) return call.relay("export", call.selection());
  print_line(call.daemon.call("export", call.selection()).pretty());
  return exit_ok;
}

}  // namespace

Command export_command() {
  return {.usage = "[JOB...]",
          .about = "Their defaults are filled in, so the file stands by itself.",
          .examples = {"schedctl export backup > backup.json"},
          .operands = {0, any_number, Operands::Kind::jobs},
          .options = {tag_option},
          .run = export_jobs};
}

}  // namespace schedulerd::ctl
