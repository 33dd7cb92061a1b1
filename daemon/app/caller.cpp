#include "daemon/app/caller.hpp"

#include <absl/strings/str_replace.h>

#include "common/job/job.hpp"

namespace schedulerd {

bool Caller::sees(std::string_view full_name) const { return !is_guest() || owner_of(full_name) == owner; }

std::string Caller::full_name(std::string_view name) const {
  return sees(name) ? std::string{name} : owner + "/" + std::string{name};
}

std::string_view Caller::short_name(std::string_view full_name) const {
  return is_guest() && sees(full_name) ? full_name.substr(owner.size() + 1) : full_name;
}

std::string Caller::shown(std::string text) const {
  if (!is_guest()) return text;
  const std::string prefix = owner + "/";
  // Only at the start of a word, which spares /home/alice/.
  if (text.starts_with(prefix)) text.erase(0, prefix.size());
  return absl::StrReplaceAll(text, {{" " + prefix, " "}, {"\"" + prefix, "\""}});
}

Json Caller::shown_json(Json value) const {
  if (!is_guest()) return value;
  if (const std::string* text = value.if_string()) return shown(*text);
  if (Json::Array* items = value.if_array()) {
    for (Json& item : *items) item = shown_json(std::move(item));
  } else if (Json::Object* members = value.if_object()) {
    for (auto& [key, member] : *members) {
      if (key != "definition" && key != "description" && key != "tags") member = shown_json(std::move(member));
    }
  }
  return value;
}

}  // namespace schedulerd
