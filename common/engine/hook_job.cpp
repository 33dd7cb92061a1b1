#include "common/engine/hook_job.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.hpp"

namespace schedulerd {
namespace {

std::string summary(const Tidings& tidings) {
  return printable(fmt::format("{} on {}: {}", tidings.record.job, tidings.host, tidings.text));
}

std::string payload(const Tidings& tidings) {
  Json json = tidings.record.key.id != 0 ? to_json(tidings.record) : Json{}.add("job", tidings.record.job);
  json.add("event", tidings.event).add("host", tidings.host).add("output", tidings.output_tail);
  return json.add("text", summary(tidings)).dump() + '\n';
}

/// Cuts UTF-8 into pieces of at most `most` bytes, between characters.
std::vector<std::string> pieces_of(std::string_view text, std::size_t most) {
  std::vector<std::string> pieces(1);
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = std::max<std::size_t>(utf8_length(text), 1);
    if (pieces.back().size() + length > most) pieces.emplace_back();
    pieces.back() += text.substr(0, length);
  }
  return pieces;
}

/// `text` is printable, so it has no line break with which to add a header.
std::string header_value(std::string_view text) {
  std::string value = pieces_of(text, 200).front();
  const bool plain = std::ranges::none_of(value, [](unsigned char byte) { return byte > '~'; });
  if (plain && value.find("=?") == std::string::npos) return value;
  return absl::StrJoin(pieces_of(value, 39), "\n ", [](std::string* out, const std::string& piece) {
    *out += fmt::format("=?UTF-8?B?{}?=", absl::Base64Escape(piece));
  });
}

std::string mail_body(std::string_view output) {
  constexpr std::size_t longest_line = 990;
  std::string body;
  for (absl::string_view line : absl::StrSplit(absl::string_view{output.data(), output.size()}, '\n')) {
    if (absl::EndsWith(line, "\r")) line.remove_suffix(1);
    const std::string safe =
        absl::StrJoin(absl::StrSplit(line, '\t'), "\t", [](std::string* out, absl::string_view part) {
          *out += printable({part.data(), part.size()});
        });
    body += absl::StrJoin(pieces_of(safe, longest_line), "\n") + '\n';
  }
  return body;
}

std::string letter(const Mail& mail, const Tidings& tidings) {
  const Record& record = tidings.record;
  std::string text = fmt::format(
      "To: {}\nSubject: {}\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
      "Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n\n{}\n",
      printable(absl::StrJoin(mail.recipients, ", ")), header_value(summary(tidings)), mail_body(summary(tidings)));
  if (record.output_bytes > std::ssize(tidings.output_tail)) {
    text += fmt::format("This is the end of the output; `schedctl logs {}` has the rest.\n\n", record.key.id);
  }
  return text + mail_body(tidings.output_tail);
}

HttpRequest posting(HttpRequest request, const Tidings& tidings) {
  if (request.method.empty()) request.method = "POST";
  if (request.body || request.method == "GET" || request.method == "HEAD") return request;
  request.body = payload(tidings);
  const auto names_type = [](const auto& header) { return absl::EqualsIgnoreCase(header.first, "Content-Type"); };
  if (std::ranges::none_of(request.headers, names_type))
    request.headers.emplace_back("Content-Type", "application/json");
  return request;
}

/// The job's own, less what could keep an alert from going out for the same reason that the job failed.
Process hook_process(Process process, const Hook& hook, const Tidings& tidings) {
  const bool mail = std::holds_alternative<Mail>(hook.delivery);
  const std::string_view obstacle =
      tidings.record.outcome == Outcome::launch_failed ? std::string_view{tidings.record.reason} : "";
  if (mail || obstacle.starts_with("cannot enter the working directory")) process.directory.clear();
  if (mail || obstacle.starts_with("environmentFile")) process.environment_file.clear();
  for (auto& [name, value] : process.environment) {
    if (mail && name == "PATH") value += ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  }
  process.wrapper.clear();
  process.limits = {};
  process.input.clear();
  process.timeout = hook.timeout;
  process.leftovers = Leftovers::leave;
  process.environment.emplace_back("SCHEDULERD_EVENT", tidings.event);
  return process;
}

}  // namespace

Job hook_job(const Job& about, const Hook& hook, const Tidings& tidings, std::string pool) {
  Definition definition{.name = std::string{about.name()}};
  Profile& profile = definition.profile;
  profile.source = about.profile().source;
  profile.process = hook_process(about.profile().process, hook, tidings);
  profile.policy.pool = std::move(pool);
  if (const auto* mail = std::get_if<Mail>(&hook.delivery)) {
    Words words{"sendmail", "-i", "--"};
    words.insert(words.end(), mail->recipients.begin(), mail->recipients.end());
    definition.action = std::move(words);
    profile.process.input = letter(*mail, tidings);
  } else if (const auto* request = std::get_if<HttpRequest>(&std::get<Action>(hook.delivery))) {
    definition.action = posting(*request, tidings);
    profile.policy.retry = {4, {1s, 10s, 1min}};
  } else {
    definition.action = std::get<Action>(hook.delivery);
    profile.process.input = payload(tidings);
  }
  return Job{definition};
}

}  // namespace schedulerd
