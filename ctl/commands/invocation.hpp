#pragma once

#include <string>
#include <string_view>

#include "common/base/json.hpp"
#include "ctl/client/client.hpp"
#include "ctl/client/failure.hpp"
#include "ctl/commands/arguments.hpp"
#include "ctl/commands/command.hpp"
#include "ctl/commands/console.hpp"
#include "ctl/render/terminal.hpp"

namespace schedulerd::ctl {

/// What a command works with.
struct Invocation {
  Arguments arguments;
  Client daemon;
  bool json = false;
  Terminal terminal;  ///< Of stdout.

  /// On one line, or indented on a terminal.
  void print_json(const Json& value) const;

  /// Calls a method and prints its result as JSON.
  int relay(std::string_view method, const Json::Object& parameters);

  /// Any bytes, as a paragraph that fits the terminal.
  void say(std::string_view text, Tone tone = Tone::plain) const;

  /// The operands, `--tag` and `--all` as the socket's selection, and then `others`.
  Json::Object selection(Json::Object others = {}) const;

  /// The same for a command that changes jobs, where naming none must not mean all.
  Json::Object explicit_selection(Json::Object others = {}) const;

  /// The first operand as the parameter `run` or `job`.
  Json::Member job_or_run() const;
};

constexpr Option tag_option{"--tag", "TAG", "The jobs with this tag", true};
constexpr Option all_option{"--all", "", "Every job"};

}  // namespace schedulerd::ctl
