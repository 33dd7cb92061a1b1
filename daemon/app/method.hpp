#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "daemon/app/caller.hpp"
#include "daemon/app/parts.hpp"
#include "daemon/control/call.hpp"
#include "daemon/report/metrics.hpp"

namespace schedulerd {

/// A call that has been let in, and whose parameters have the right types.
struct Session : Parts {
  Call& call;
  Caller caller;

  const Json& param(std::string_view name) const { return call.params()[name]; }
  std::int64_t number(std::string_view name, std::int64_t otherwise) const {
    return param(name).is_null() ? otherwise : param(name).integer();
  }
  /// The full name of what the parameter `job` names.
  std::string job_name() const { return caller.full_name(param("job").text()); }

  /// Where to do work whose length the caller decides, so that a guest's keeps no administrator waiting.
  Archive& own(Archive& usual) const { return caller.is_guest() ? guests : usual; }

  Status reply(Json result) const;
  Status refuse(const Error& error, const Problems& problems) const;
  /// Waits until the command is on disk. If it cannot be, `undo` takes it back.
  Task<Status> commit(Callback undo) const;
};

/// The refusal of a command that the store could not take.
Error not_stored(const Error& why);

struct Parameter {
  enum class Kind : std::uint8_t { flag, number, text, object, numbers, texts, list };
  std::string_view name;
  Kind kind = Kind::text;
  bool required = false;
};

struct Method {
  enum class Nature : std::uint8_t {
    plain,
    stored,     ///< Refused while the store is in trouble.
    notifying,  ///< Cannot be part of a batch.
  };
  std::string_view name;
  /// Answers the call, or gives the error to refuse it with.
  Task<Status> (*answer)(Session&);
  std::vector<Parameter> parameters;
  Nature nature = Nature::plain;
};

// The methods of docs/socket.md, by theme.
std::vector<Method> job_methods();
std::vector<Method> edit_methods();
std::vector<Method> run_methods();
std::vector<Method> history_methods();
std::vector<Method> daemon_methods();

/// Fails for a user who may not use the daemon.
Task<Status> check_access(const Parts& parts, uid_t uid);

/// Decides whether the caller may ask, checks the parameters and calls the method.
Task<> handle_call(const Parts& parts, Call& call);

/// Prometheus text about what the caller may see.
Task<Result<Pieces>> gather_metrics(const Parts& parts, Caller caller);

}  // namespace schedulerd
