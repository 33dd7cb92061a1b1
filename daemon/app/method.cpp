#include "daemon/app/method.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/base/text.hpp"
#include "daemon/control/server.hpp"
#include "daemon/host/process.hpp"

namespace schedulerd {
namespace {

using Kind = Parameter::Kind;

std::vector<Method> all_methods() {
  std::vector<Method> all;
  for (const auto& theme : {job_methods(), edit_methods(), run_methods(), history_methods(), daemon_methods()}) {
    all.insert(all.end(), theme.begin(), theme.end());
  }
  return all;
}

/// For a `word` that is not the name of any of `choices`.
Error unknown(std::string_view what, std::string_view word, const auto& choices) {
  std::vector<std::string_view> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.name);
  std::string remedy = did_you_mean(word, names);
  if (remedy.empty()) remedy = names.empty() ? "there are none" : fmt::format("use one of {}", fmt::join(names, ", "));
  return {fmt::format("unknown {} {}", what, in_quotes(word)), remedy};
}

/// Also turns `{"base64": ...}` into the text that it stands for.
bool conform(Json& value, Kind kind) {
  const auto all_conform = [&](Kind item_kind) {
    return value.if_array() &&
           std::ranges::all_of(*value.if_array(), [&](Json& item) { return conform(item, item_kind); });
  };
  switch (kind) {
    case Kind::flag: return value.if_bool();
    case Kind::number: return value.if_integer() && value.integer() >= 0;
    case Kind::object: return value.if_object();
    case Kind::list: return value.if_array();
    case Kind::numbers: return all_conform(Kind::number);
    case Kind::texts: return all_conform(Kind::text);
    case Kind::text: break;
  }
  if (value.if_object()) value = value.if_bytes();
  return value.if_string();
}

Status check_parameters(const Method& method, Json& params) {
  constexpr std::array<std::string_view, 7> kinds{"true or false", "a whole number, 0 or more", "a string",
                                                  "an object",     "a list of whole numbers",   "a list of strings",
                                                  "a list"};
  if (params.is_null()) params = Json::Object{};
  for (auto& [name, value] : *params.if_object()) {
    const auto parameter = std::ranges::find(method.parameters, name, &Parameter::name);
    if (parameter == method.parameters.end()) return unknown("parameter", name, method.parameters);
    if (&params[name] != &value) return Error{name + " is given twice"};
    if (!value.is_null() && !conform(value, parameter->kind)) {
      return Error{fmt::format("{} must be {}", name, kinds.at(static_cast<std::size_t>(parameter->kind)))};
    }
  }
  for (const Parameter& parameter : method.parameters) {
    if (parameter.required && params[parameter.name].is_null()) {
      return Error{fmt::format("{} needs the parameter {}", method.name, parameter.name)};
    }
  }
  return {};
}

Task<Result<Caller>> identify(const Parts& parts, uid_t uid) {
  if (uid == 0) co_return Caller{"root"};
  const auto settings = parts.definitions.standing()->settings;
  Result<Caller> caller = co_await parts.users.run([&]() -> Result<Caller> {
    const std::optional<std::string> name = user_name(uid);
    const std::string label = name.value_or(fmt::format("uid {}", uid));
    if (is_administrator(uid)) return Caller{label};
    if (name && settings->access.admits(*name)) return Caller{*name, *name};
    return Error{printable(label) + " may not use this daemon", "ask its administrator to name you in \"access\""};
  });
  if (settings != parts.definitions.standing()->settings) co_return co_await identify(parts, uid);
  if (caller && caller->is_guest()) parts.definitions.welcome(caller->owner);
  co_return caller;
}

/// Such a call must see what other hosts have done up to now.
bool may_concern_the_fleet(const Session& session, const Method& method) {
  if (!session.cluster.is_configured() || session.caller.is_guest()) return false;
  const auto may_be_shared = [&](const Json& name) {
    const Job job = session.engine.find(name.text());
    return !job || job.policy().scope == Scope::cluster;
  };
  if (session.param("job").if_string()) return may_be_shared(session.param("job"));
  if (!session.param("jobs").is_null() && session.param("tags").items().empty()) {
    const Json::Array& jobs = session.param("jobs").items();
    if (!jobs.empty()) return std::ranges::any_of(jobs, may_be_shared);
  }
  return method.name == "status" || method.name == "history" ||
         std::ranges::count(method.parameters, "jobs", &Parameter::name) > 0;
}

}  // namespace

Status Session::reply(Json result) const {
  call.reply(caller.shown_json(std::move(result)));
  return {};
}

Status Session::refuse(const Error& error, const Problems& problems) const {
  call.refuse({RpcCode::refused,
               {caller.shown(error.message), caller.shown(error.remedy)},
               problems.empty() ? Json{} : caller.shown_json(to_json(problems))});
  return {};
}

Task<Status> Session::commit(Callback undo) const {
  const Status status = co_await dispatcher.stored(std::move(undo));
  if (!status) co_return not_stored(status.error());
  co_return status;
}

Error not_stored(const Error& why) { return why.at("not done"); }

Task<Status> check_access(const Parts& parts, uid_t uid) {
  const Result<Caller> caller = co_await identify(parts, uid);
  co_return caller ? Status{} : caller.error();
}

Task<> handle_call(const Parts& parts, Call& call) {
  static const std::vector<Method> methods = all_methods();
  const Result<Caller> caller = co_await identify(parts, call.uid());
  if (!caller) co_return call.refuse({RpcCode::refused, caller.error()});
  const auto method = std::ranges::find(methods, call.method(), &Method::name);
  if (method == methods.end())
    co_return call.refuse({RpcCode::unknown_method, unknown("method", call.method(), methods)});
  if (const Status checked = check_parameters(*method, call.params()); !checked) {
    co_return call.refuse({RpcCode::bad_parameters, checked.error()});
  }

  Session session{parts, call, *caller};
  Status status;
  if (const auto trouble = parts.store.trouble(); trouble && method->nature == Method::Nature::stored) {
    status = not_stored(*trouble);
  } else if (call.in_batch() && method->nature == Method::Nature::notifying) {
    status = Error{call.method() + " cannot be part of a batch"};
  } else {
    if (may_concern_the_fleet(session, *method)) co_await parts.cluster.catch_up();
    status = co_await method->answer(session);
  }
  parts.dispatcher.flush();
  if (!status) (void)session.refuse(status.error(), {});
}

}  // namespace schedulerd
