#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "common/job/draft.hpp"
#include "common/schedule/duration.hpp"

namespace schedulerd {
namespace {

constexpr std::size_t max_triggers = 1000;
constexpr std::size_t max_exclusions = 10'000;

/// Text that may hold variables.
struct FilledForm {
  static constexpr OptionKind kind = OptionKind::text;
  static Json schema() { return schema_of_type("string"); }
};

struct CronForm : FilledForm {
  static constexpr std::string_view placeholder = "EXPRESSION";
  static std::optional<std::string> read(const Value& value) {
    std::optional<std::string> text = value.filled_text(R"("30 2 * * *")");
    if (text) absl::StripAsciiWhitespace(&*text);
    return text;
  }
  static Json write(const std::string& text) { return text; }
};

struct DialectForm : FilledForm {
  static constexpr std::string_view placeholder = "WORD";
  static std::optional<Dialect> read(const Value& value) {
    const auto text = value.filled_text(R"("quartz")");
    return text ? value.checked(parse_dialect(*text)) : std::nullopt;
  }
  static Json write(Dialect dialect) { return dialect_name(dialect); }
};

struct ZoneForm : FilledForm {
  static constexpr std::string_view placeholder = "ZONE";
  static std::optional<Zone> read(const Value& value) {
    const auto text = value.filled_text(R"("Europe/Berlin")");
    if (!text) return std::nullopt;
    return text->empty() ? Zone{} : value.checked(Zone::named(*text));
  }
  static Json write(Zone zone) { return zone.is_host() ? "" : zone.name(); }
};

struct MomentForm : FilledForm {
  static constexpr std::string_view placeholder = "TIME";
  static std::optional<Moment> read(const Value& value) {
    const auto text = value.filled_text(R"("2027-03-01 09:00")");
    return text ? value.checked(Moment::parse(*text)) : std::nullopt;
  }
  static Json write(const Moment& moment) { return moment.text(); }
};

struct JitterForm : DurationForm {
  static std::optional<Duration> read(const Value& value) {
    if (!value.json().if_string()) return DurationForm::read(value);
    const auto text = value.filled_text("");
    return text ? DurationForm::read(value.holding(*text)) : std::nullopt;
  }
};

/// A duration in which a bare number is milliseconds.
struct DelayForm : DurationForm {
  static std::optional<std::string> text_of(const Value& value) {
    return value.json().if_number() ? value.json().dump() : value.filled_text(R"("5s", or 5000 for milliseconds)");
  }
  static std::optional<Duration> parse(const Value& value, const std::string& text) {
    const auto delay =
        value.checked(parse_duration(text, BareNumber::milliseconds, value.reading().vocabulary().delay_levels));
    return delay ? std::optional<Duration>{std::chrono::ceil<std::chrono::milliseconds>(*delay)} : std::nullopt;
  }
  static std::optional<Duration> read(const Value& value) {
    const auto text = text_of(value);
    return text ? parse(value, *text) : std::nullopt;
  }
  static Json schema() { return schema_of_either(schema_of_type("string"), schema_of_type("number")); }
};

struct IntervalForm : DelayForm {
  static std::optional<Duration> read(const Value& value) {
    const auto text = text_of(value);
    const auto interval = text ? parse(value, *text) : std::nullopt;
    if (interval == 0s) return value.fail({"an interval cannot be zero", R"(write a time such as "5s")"});
    if (interval && *interval < 100ms && std::ranges::none_of(*text, absl::ascii_isalpha)) {
      value.warn({fmt::format("a bare {0} means {0} milliseconds", printable(*text)),
                  fmt::format(R"(write "{0}s" for seconds, or "{0}ms" if that is meant)", printable(*text))});
    }
    return interval;
  }
};

struct FollowedJobForm : FilledForm {
  static constexpr std::string_view placeholder = "JOB";
  static std::optional<std::string> read(const Value& value) {
    std::optional<std::string> name = value.filled_text(R"("dump")");
    if (!name) return name;
    if (const Status valid = check_job_name(*name); !valid) value.refuse(valid.error());
    return name;
  }
  static Json write(const std::string& name) { return name; }
};

constexpr std::array<std::string_view, 3> after_on_words{"success", "failure", "any"};

const Table<After>& after_fields() {
  static const Table<After> table{
      Row<FollowedJobForm, &After::job>{"job", "Run when a run of this job has ended"},
      Row<ChoiceForm<AfterOn, after_on_words>, &After::on>{"on", "How it must have ended: success, failure or any"},
  };
  return table;
}

struct AfterForm : ObjectForm<After, after_fields> {
  static constexpr std::string_view placeholder = "JOB";
  static std::optional<After> read(const Value& value) {
    if (value.json().if_string()) {
      const auto name = FollowedJobForm::read(value);
      return name ? std::optional{After{*name}} : std::nullopt;
    }
    if (!value.json().if_object()) return value.wrong_type("one job's name", R"(for several, use "triggers")");
    std::optional<After> after = ObjectForm::read(value);
    if (after && after->job.empty()) return value.fail({"it names no job", R"(add "job")"});
    return after;
  }
  static Json write(const After& after) { return after.on == AfterOn::success ? after.job : ObjectForm::write(after); }
  static Json schema() { return schema_of_either(schema_of_type("string"), ObjectForm::schema()); }
  static std::vector<FieldInfo> parts() { return info_of(after_fields()); }
};

struct ExcludeForm {
  static constexpr OptionKind kind = OptionKind::list;
  static constexpr std::string_view placeholder = "DAYS";

  static std::optional<std::vector<Exclusion>> read(const Value& value) {
    std::vector<Exclusion> exclusions;
    value.for_each([&](const Value& item) {
      const auto text = item.filled_text(R"("2027-12-24/2027-12-31")");
      if (text && exclusions.size() <= max_exclusions) add(item, *text, exclusions);
    });
    if (exclusions.size() > max_exclusions) return value.fail({"more than 10000 exclusions", "join days into ranges"});
    return exclusions;
  }

  static void add(const Value& item, const std::string& text, std::vector<Exclusion>& exclusions) {
    const auto& calendars = item.reading().vocabulary().calendars;
    if (const auto calendar = calendars.find(text); calendar != calendars.end()) {
      exclusions.insert(exclusions.end(), calendar->second.begin(), calendar->second.end());
    } else if (!text.empty() && text.find(' ') == std::string::npos && (absl::ascii_isalpha(text[0]) || text[0] < 0)) {
      item.fail({"unknown calendar " + in_quotes(text),
                 suggest(text, keys_of(calendars), R"(define it in the settings' "calendars")")});
    } else if (auto exclusion = item.checked(Exclusion::parse(text))) {
      exclusions.push_back(*std::move(exclusion));
    }
  }

  static Json write(const std::vector<Exclusion>& exclusions) {
    Json::Array texts;
    for (const Exclusion& exclusion : exclusions) texts.emplace_back(exclusion.text());
    return texts;
  }
  static Json schema() { return ListForm<CronForm>::schema(); }
};

template <typename Target>
const Table<Target>& trigger_fields() {
  static const Table<Target> table{
      Row<CronForm, &When::cron>{"cron", R"(Run by a cron expression of 5, 6 or 7 fields; "-" for never)"},
      Row<DialectForm, &When::dialect>{"dialect", "How to read the expression: unix, spring or quartz"},
      Row<IntervalForm, &When::fixed_rate>{"fixedRate", "Run at this interval, from start to start", "fixedRateString"},
      Row<IntervalForm, &When::fixed_delay>{"fixedDelay", "Run this long after each run has ended", "fixedDelayString"},
      Row<MomentForm, &When::at>{"at", "Run once, at this time"},
      Row<FlagForm, &When::on_boot>{"onBoot", "Run once in each boot of the machine"},
      Row<AfterForm, &When::after>{"after", "Run when a run of this job has succeeded"},
      Row<ZoneForm, &When::zone>{"zone", "The IANA time zone; the host's by default"},
      Row<DelayForm, &When::initial_delay>{"initialDelay", "Wait before the first run; alone, run once after this long",
                                           "initialDelayString"},
      Row<MomentForm, &When::start_at>{"startAt", "Nothing is due before this time, at which an interval begins"},
      Row<MomentForm, &When::end_at>{"endAt", "Nothing is due after this time or day"},
      Row<JitterForm, &When::jitter>{"jitter", "Delay each due time by up to this long"},
      Row<ExcludeForm, &When::exclude>{"exclude", "Skip a day, a range of days, a cron expression or a calendar"},
  };
  return table;
}

struct TriggersForm : ListForm<ObjectForm<When, trigger_fields<When>>> {
  static constexpr OptionKind kind = OptionKind::json;
  static std::optional<std::vector<When>> read(const Value& value) {
    if (!value.json().if_array())
      return value.wrong_type("a list", R"(write it like [{"cron": "@daily"}, {"onBoot": true}])");
    if (value.json().items().size() > max_triggers) return value.fail({"more than 1000 triggers", "split the job"});
    return ListForm::read(value);
  }
  static Json schema() { return schema_of_list(object_schema(info_of(trigger_fields<When>()))); }
};

}  // namespace

const Table<Draft>& when_fields() {
  static const Table<Draft> table = [] {
    Table<Draft> fields = trigger_fields<Draft>();
    fields.push_back(Row<TriggersForm, &Timing::triggers>{"triggers", "Several triggers; [] to run only by hand"});
    return fields;
  }();
  return table;
}

}  // namespace schedulerd
