#include "ctl/commands/job_options.hpp"

#include "common/job/fields.hpp"
#include "common/schedule/moment.hpp"

namespace schedulerd::ctl {
namespace {

Option option_of(const FieldOption& field) {
  std::string_view value = field.placeholder;
  // As a mere flag, `enabled` could only say what holds anyway.
  if (field.kind == OptionKind::flag) value = field.field == "enabled" ? "true|false" : "";
  return {field.option, value, field.help, field.repeatable(), field.group};
}

/// A definition must mean the same tomorrow, so "02:30" and "2h" are pinned down here.
std::string pinned(const Arguments& arguments, const FieldOption& field, const std::string& value) {
  const bool is_time = field.field == "at" || field.field == "startAt" || field.field == "endAt";
  if (!is_time || Moment::parse(value)) return value;
  const Result<Zone> zone = arguments.has("--zone") ? Zone::named(arguments.required("--zone")) : Zone{};
  if (!zone) return value;
  const Instant now = read_clocks().wall;
  const Result<Instant> time = parse_time(value, *zone, now, Tense::future);
  if (!time) return value;
  return format_utc(*time - now < 1min ? *time : std::chrono::ceil<std::chrono::seconds>(*time));
}

}  // namespace

std::vector<Option> with_field_options(std::vector<Option> own, Purpose purpose) {
  for (const FieldOption& field : field_options()) {
    if (purpose == Purpose::job || field.for_submit) own.push_back(option_of(field));
  }
  return own;
}

Json fields_from(const Arguments& arguments) {
  Json fields;
  for (const FieldOption& field : field_options()) {
    const std::string_view name = option_of(field).name();
    for (const std::string& value : arguments.texts(name)) {
      if (const Status set = set_option(fields, field, pinned(arguments, field, value)); !set) {
        throw Failure{set.error(), exit_usage};
      }
    }
  }
  if (arguments.words.empty()) return fields;
  if (arguments.has("--command")) misuse("--command does not go with a program after \"--\"");
  Json::Array words;
  for (const std::string& word : arguments.words) words.push_back(Json::from_bytes(word));
  return std::move(fields.add("command", std::move(words)));
}

void require_action(const Json& fields) {
  if (fields["command"].is_null() && fields["http"].is_null()) {
    misuse("there is nothing to run", "end with \"-- PROGRAM ARGUMENT...\", or give --command 'shell text'");
  }
}

}  // namespace schedulerd::ctl
