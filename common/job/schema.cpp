#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "common/job/draft.hpp"
#include "common/job/fields.hpp"

namespace schedulerd {
namespace {

Json closed_object(Json properties) {
  return schema_of_type("object").add("additionalProperties", false).add("properties", std::move(properties));
}

/// Any key may be null, which is the same as leaving it out.
Json property_schema(const Json& form, std::string_view help) {
  const Json& listed = form["anyOf"];
  Json::Array choices = listed.is_null() ? Json::Array{form} : listed.items();
  choices.push_back(schema_of_type("null"));
  return Json::Object{{"description", help}, {"anyOf", std::move(choices)}};
}

Json properties_of(const std::vector<FieldInfo>& fields) {
  Json properties;
  for (const FieldInfo& field : fields) {
    for (const std::string_view name : {field.name, field.other_name}) {
      if (!name.empty()) properties.add(std::string{name}, property_schema(field.schema(), field.help));
    }
  }
  return properties;
}

}  // namespace

Json schema_reference(std::string_view name) { return Json::Object{{"$ref", fmt::format("#/definitions/{}", name)}}; }
Json schema_of_type(std::string_view type) { return Json::Object{{"type", type}}; }
Json schema_of_list(Json item) { return schema_of_type("array").add("items", std::move(item)); }
Json object_schema(const std::vector<FieldInfo>& fields) { return closed_object(properties_of(fields)); }

Json schema_of_either(Json first, Json second) {
  return Json::Object{{"anyOf", Json::Array{std::move(first), std::move(second)}}};
}

/// The enumeration lets an editor offer the words, and the pattern lets it accept them in any letter case.
Json schema_of_choice(std::span<const std::string_view> words) {
  std::string pattern;
  for (const std::string_view word : words) {
    if (!pattern.empty()) pattern += '|';
    for (const char letter : word) pattern += {'[', letter, absl::ascii_toupper(letter), ']'};
  }
  return schema_of_either(Json::Object{{"enum", Json::Array(words.begin(), words.end())}},
                          schema_of_type("string").add("pattern", "^(" + pattern + ")$"));
}

Json top_schema(const std::vector<FieldInfo>& fields) {
  return closed_object(properties_of(fields).add("$schema", schema_of_type("string")));
}

Json file_schema(std::string_view title, Json::Array shapes) {
  const Json base64 = closed_object(Json::Object{{"base64", schema_of_type("string")}});
  Json definitions;
  definitions.add("job", top_schema(info_of(job_fields())));
  definitions.add("hooks", hooks_schema());
  definitions.add("bytes", schema_of_either(schema_of_type("string"), base64));
  return Json::Object{{"$schema", "http://json-schema.org/draft-07/schema#"},
                      {"$comment", "Generated from the tables of fields; do not edit."},
                      {"title", title},
                      {"allowComments", true},
                      {"anyOf", std::move(shapes)},
                      {"definitions", std::move(definitions)}};
}

Json job_file_schema() {
  const auto job = [] { return schema_reference("job"); };
  const auto jobs = [] { return schema_of_list(schema_reference("job")); };
  const Json frame = top_schema({{.name = "defaults", .help = "Fields for every job of this file", .schema = job},
                                 {.name = "jobs", .help = "The jobs", .schema = jobs}});
  return file_schema("A schedulerd job file", {frame, jobs(), job()});
}

}  // namespace schedulerd
