#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "common/job/draft.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_hooks_per_event = 100;

constexpr std::array<std::string_view, 2> on_error_words{"continue", "pause"};
constexpr std::array<std::string_view, 2> leftovers_words{"leave", "kill"};
constexpr std::array<std::string_view, 4> overlap_words{"skip", "queue", "replace", "allow"};
constexpr std::array<std::string_view, 3> misfire_words{"skip", "once", "all"};
constexpr std::array<std::string_view, 2> scope_words{"host", "cluster"};

struct ExitCodesForm : ListForm<IntegerForm<0, 255>> {
  static std::optional<std::vector<int>> read(const Value& value) {
    std::optional<std::vector<int>> codes = ListForm::read(value);
    if (codes && codes->empty()) value.refuse({"with no code, no run could succeed", "write it like [0, 24]"});
    return codes;
  }
};

struct PoolForm : TextForm {
  static constexpr std::string_view placeholder = "POOL";
  static std::optional<std::string> read(const Value& value) {
    std::optional<std::string> pool = TextForm::read(value);
    const ReadContext& context = value.reading().context;
    if (!pool || pool->empty() || !context.vocabulary || !context.owner.empty()) return pool;
    if (const PoolSizes& pools = context.vocabulary->pools; !pools.contains(*pool)) {
      value.refuse({"unknown pool " + in_quotes(*pool),
                    suggest(*pool, keys_of(pools), R"(define it in the settings' "pools")")});
    }
    return pool;
  }
};

struct RetryDelaysForm : LadderForm {
  static std::optional<std::vector<Duration>> read(const Value& value) {
    const std::string* text = value.json().if_string();
    if (text && absl::EqualsIgnoreCase(*text, "levels")) return value.reading().vocabulary().delay_levels;
    return LadderForm::read(value);
  }
};

const Table<Retry>& retry_fields() {
  static const Table<Retry> table{
      Row<IntegerForm<1>, &Retry::attempts>{"attempts", "How many attempts a run gets, the first included"},
      Row<RetryDelaysForm, &Retry::delays>{"delays", R"(The waits between them, "30s 2m 10m" by default, or "levels")"},
  };
  return table;
}

struct RetryForm : ObjectForm<Retry, retry_fields> {
  static constexpr std::string_view placeholder = "ATTEMPTS";
  static std::vector<Duration> standard_delays() { return {30s, 2min, 10min}; }

  static std::optional<Retry> read(const Value& value) {
    if (!value.json().if_object()) return value.wrong_type("an object", R"(write it like {"attempts": 3})");
    std::optional<Retry> retry = ObjectForm::read(value);
    if (!retry) return retry;
    if (retry->delays.empty()) retry->delays = standard_delays();
    if (!value.has("attempts")) retry->attempts = static_cast<int>(retry->delays.size()) + 1;
    return retry->attempts > 1 ? *retry : Retry{};
  }
  static Json write(Retry retry) {
    if (retry.attempts == 1) return Json{}.add("attempts", 1);
    if (retry.delays == standard_delays()) retry.delays.clear();
    return ObjectForm::write(retry);
  }
  static std::vector<FieldInfo> parts() { return info_of(retry_fields()); }
};

/// Addresses in a list, or in a string with commas between them. They become sendmail's arguments and a header.
struct RecipientsForm : ListForm<TextForm> {
  static constexpr std::string_view placeholder = "ADDRESS";
  static std::optional<Words> read(const Value& value) {
    std::optional<Words> texts = ListForm::read(value);
    if (!texts || value.reading().frozen) return texts;
    Words recipients;
    for (const std::string& text : *texts) {
      if (std::ranges::any_of(text, absl::ascii_iscntrl)) {
        return value.fail(
            {in_quotes(text) + " holds a line break or another control character", "write addresses only"});
      }
      for (const absl::string_view part : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
        const std::string& address = recipients.emplace_back(absl::StripAsciiWhitespace(part));
        if (address.starts_with('-')) {
          return value.fail({in_quotes(address) + R"( starts with "-", like an option)", "write addresses only"});
        }
      }
    }
    if (recipients.empty()) return value.fail({"it names nobody", R"(write it like "root" or "ops@example.com")"});
    return recipients;
  }
};

struct HookDraft : Hook {
  std::optional<Action> action;
  Words mail;
};

const Table<HookDraft>& hook_fields() {
  static const Table<HookDraft> table{
      Row<CommandForm, &HookDraft::action>{"command", "A command that gets the record as JSON on its standard input"},
      Row<HttpForm, &HookDraft::action>{"http", "Post the record as JSON to this URL"},
      Row<RecipientsForm, &HookDraft::mail>{"mail", "Mail the record to this address"},
      Row<IntegerForm<1>, &Hook::after>{"after", "Wait for this many in a row"},
      Row<DurationForm, &Hook::at_most_every>{"atMostEvery", "Call the hook no more often than this"},
      Row<PositiveDurationForm, &Hook::timeout>{"timeout", "End the hook after this long; 1m by default"},
  };
  return table;
}

struct HookForm : ObjectForm<HookDraft, hook_fields> {
  static std::optional<Hook> read(const Value& value) {
    const char* remedy = R"(give each hook one of "command", "http" and "mail"; several hooks go in a list)";
    if (!value.json().if_object())
      return value.wrong_type("an object", R"(write it like {"mail": "root"} or {"command": "notify"})");
    std::optional<HookDraft> draft = ObjectForm::read(value);
    if (!draft) return std::nullopt;
    const int deliveries = int{value.has("command")} + int{value.has("http")} + int{value.has("mail")};
    if (deliveries != 1)
      return value.fail({deliveries == 0 ? "the hook does nothing" : "the hook does several things", remedy});
    if (draft->action) {
      draft->delivery = *draft->action;
    } else {
      draft->delivery = Mail{draft->mail};
    }
    return static_cast<const Hook&>(*draft);
  }
  static Json write(const Hook& hook) {
    HookDraft draft{hook};
    if (const auto* mail = std::get_if<Mail>(&hook.delivery)) {
      draft.mail = mail->recipients;
    } else {
      draft.action = std::get<Action>(hook.delivery);
    }
    return ObjectForm::write(draft);
  }
};

struct HooksForm : ListForm<HookForm> {
  static constexpr OptionKind kind = OptionKind::json;
  static constexpr std::string_view placeholder = "SHELL-TEXT";
  static std::optional<std::vector<Hook>> read(const Value& value) {
    if (value.json().items().size() > max_hooks_per_event)
      return value.fail({"more than 100 hooks", "let one script do it"});
    return ListForm::read(value);
  }
  static Json write(const std::vector<Hook>& hooks) {
    return hooks.size() == 1 ? HookForm::write(hooks[0]) : ListForm::write(hooks);
  }
  static Json schema() { return schema_reference("hooks"); }
  /// Only the three deliveries get options.
  static std::vector<FieldInfo> parts() { return {hook_fields().begin(), hook_fields().begin() + 3}; }
};

}  // namespace

Json hooks_schema() { return ListForm<HookForm>::schema(); }

const Table<Draft>& how_fields() {
  static const Table<Draft> table{
      Row<ChoiceForm<OnError, on_error_words>, &Policy::on_error>{"onError", "After a failure: continue or pause"},
      Row<ExitCodesForm, &Policy::success_exit_codes>{"successExitCodes", "The exit codes of success; 0 by default"},
      Row<PositiveDurationForm, &Process::timeout>{"timeout", "End an attempt that lasts longer than this"},
      Row<DurationForm, &Process::kill_grace>{"killGrace", "The time between TERM and KILL; 10s by default"},
      Row<ChoiceForm<Leftovers, leftovers_words>, &Process::leftovers>{"leftovers",
                                                                       "What a run leaves running: leave or kill"},
      Row<ChoiceForm<Overlap, overlap_words>, &Policy::overlap>{"overlap",
                                                                "While a run lives: skip, queue, replace or allow"},
      Row<IntegerForm<1>, &Policy::max_instances>{"maxInstances", "How many runs may overlap; 16 by default"},
      Row<ChoiceForm<Misfire, misfire_words>, &Policy::misfire>{"misfire",
                                                                "Due times that passed unseen: skip, once or all"},
      Row<DurationForm, &Policy::misfire_grace>{"misfireGrace", "How late a due time may still run under skip"},
      Row<IntegerForm<1>, &Policy::misfire_limit>{"misfireLimit", "How many are made up under all; 100 by default"},
      Row<RetryForm, &Policy::retry>{"retry", "Try again after a failure"},
      Row<PoolForm, &Policy::pool>{"pool", "The pool, from the settings, that bounds how many run at once"},
      Row<DurationForm, &Policy::start_timeout>{"startTimeout", "Give up a run that has waited this long for its pool"},
      Row<HooksForm, &Draft::on_failure>{"onFailure", "Hooks for a run that failed, is stuck, overdue or missed"},
      Row<HooksForm, &Draft::on_success>{"onSuccess", "Hooks for a run that succeeded"},
      Row<HooksForm, &Draft::on_recovery>{"onRecovery", "Hooks for the first success after a failure"},
      Row<HooksForm, &Draft::on_output>{"onOutput", "Hooks for a run that wrote anything"},
      Row<PositiveDurationForm, &Policy::expect_success_every>{"expectSuccessEvery",
                                                               "The job is overdue after this long without a success"},
      Row<ChoiceForm<Scope, scope_words>, &Policy::scope>{"scope",
                                                          "Run on each host, or once in the cluster: host or cluster"},
  };
  return table;
}

const Table<Draft>& job_fields() {
  static const Table<Draft> table = [] {
    Table<Draft> fields = what_fields();
    // An export reads best with the schedule between what the job is called and what it does.
    const auto command = std::ranges::find(fields, "command", &FieldInfo::name);
    fields.insert(command, when_fields().begin(), when_fields().end());
    fields.insert(fields.end(), how_fields().begin(), how_fields().end());
    return fields;
  }();
  return table;
}

}  // namespace schedulerd
