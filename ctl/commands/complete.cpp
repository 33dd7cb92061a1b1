#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "common/base/text.hpp"
#include "ctl/commands/dispatch.hpp"
#include "ctl/commands/invocation.hpp"

namespace schedulerd::ctl {
namespace {

/// Prints the candidates that start as the word under the cursor does.
struct Offer {
  std::string_view start;

  void operator()(std::string_view candidate, std::string_view description) const {
    if (candidate.starts_with(start)) print_line(fmt::format("{}\t{}", printable(candidate), printable(description)));
  }
};

void offer_from_daemon(const std::vector<std::string>& before, bool tags, const Offer& offer) {
  const auto socket = std::find(before.begin(), before.end(), "--socket");
  Client daemon{before.end() - socket > 1 ? std::optional{socket[1]} : std::nullopt};
  daemon.give_up_after(2s);
  const Json jobs = tags ? Json{} : Json::Array{fmt::format("{}*", offer.start)};
  std::set<std::string_view> offered;
  const Json summaries = daemon.call("list", {{"jobs", jobs}});
  for (const Json& job : summaries.items()) {
    if (!tags) offer(job["name"].text(), job["schedule"].text());
    for (const Json& tag : job["tags"].items()) {
      if (tags && offered.insert(tag.text()).second) offer(tag.text(), "");
    }
  }
}

Operands::Kind kind_of_value(const Option& option) {
  if (option.value == "JOB") return Operands::Kind::jobs;
  const bool path = option.value == "PATH" || option.value == "FILE" || option.value == "DIR";
  return path ? Operands::Kind::files : Operands::Kind::other;
}

int complete(Invocation& call) {
  std::vector<std::string> before = call.arguments.words;
  if (before.empty()) misuse("no words are given");
  const std::string current = before.back();
  before.pop_back();
  const Offer offer{current};

  const std::size_t position = position_of_command(before);
  const bool named = position < before.size();
  const Command command = named ? command_named(before[position]).command()
                                : Command{.operands = {.kind = Operands::Kind::commands}, .options = common_options()};
  const Option* awaiting = before.empty() ? nullptr : command.option_with_value(before.back());
  const Operands::Kind kind = awaiting != nullptr ? kind_of_value(*awaiting) : command.operands.kind;

  const bool after_dashes = std::find(before.begin(), before.end(), "--") != before.end();
  if (!after_dashes && awaiting == nullptr && current.starts_with('-')) {
    for (const Option& option : command.options) offer(option.name(), option.help);
  } else if (position + 1 == before.size() && before.back() == "import") {
    offer("crontab", "");
  } else if (after_dashes || kind == Operands::Kind::files) {
    print_line(":files");
  } else if (kind == Operands::Kind::commands) {
    for (const CommandEntry& entry : all_commands()) {
      if (!entry.group.empty()) offer(entry.name, entry.summary);
    }
  } else if (const bool tags = awaiting != nullptr && awaiting->name() == "--tag";
             tags || kind == Operands::Kind::jobs) {
    offer_from_daemon(before, tags, offer);
  }
  return exit_ok;
}

}  // namespace

Command complete_command() {
  return {.usage = "-- WORDS...",
          .about =
              "The last word is the one under the cursor. Each line is a candidate, a tab and a description; the "
              "single line \":files\" asks for file names.",
          .examples = {"schedctl complete -- pause ba"},
          .operands = {.then_words = true},
          .run = complete};
}

}  // namespace schedulerd::ctl
