#include "common/protocol/messages.hpp"

#include <tuple>

#include "common/protocol/wire.hpp"

namespace schedulerd::protocol {

// The order of each list is the format.

template <>
constexpr auto fields<RunKey> = std::tuple{&RunKey::id, &RunKey::attempt};

template <>
constexpr auto fields<ShellText> = std::tuple{&ShellText::text};

template <>
constexpr auto fields<HttpRequest> = std::tuple{&HttpRequest::url, &HttpRequest::method, &HttpRequest::headers,
                                                &HttpRequest::body, &HttpRequest::expect_status};

template <>
constexpr auto fields<Limits> = std::tuple{&Limits::memory, &Limits::cpu, &Limits::tasks};

template <>
constexpr auto fields<Process> = std::tuple{&Process::user,
                                            &Process::group,
                                            &Process::directory,
                                            &Process::umask,
                                            &Process::nice,
                                            &Process::input,
                                            &Process::environment,
                                            &Process::environment_file,
                                            &Process::inherit_environment,
                                            &Process::wrapper,
                                            &Process::shell,
                                            &Process::limits,
                                            &Process::timeout,
                                            &Process::kill_grace,
                                            &Process::leftovers};

template <>
constexpr auto fields<Ending> =
    std::tuple{&Ending::kind,   &Ending::started,  &Ending::finished,    &Ending::exit_code,    &Ending::signal,
               &Ending::reason, &Ending::cpu_time, &Ending::peak_memory, &Ending::output_bytes, &Ending::output_tail};

template <>
constexpr auto fields<KnownRun> = std::tuple{&KnownRun::key, &KnownRun::job, &KnownRun::due, &KnownRun::started};

template <>
constexpr auto fields<Hello> = std::tuple{&Hello::version, &Hello::incarnation, &Hello::runs, &Hello::cgroups};

template <>
constexpr auto fields<Start> = std::tuple{&Start::key,
                                          &Start::job,
                                          &Start::due,
                                          &Start::action,
                                          &Start::process,
                                          &Start::output_limit,
                                          &Start::control_socket,
                                          &Start::inherited,
                                          &Start::end_by};

template <>
constexpr auto fields<Signal> = std::tuple{&Signal::key};

template <>
constexpr auto fields<Started> = std::tuple{&Started::key, &Started::at};

template <>
constexpr auto fields<Ended> = std::tuple{&Ended::key, &Ended::ending};

template <>
constexpr auto fields<Ack> = std::tuple{&Ack::key};

template <>
constexpr auto fields<Warning> = std::tuple{&Warning::text};

void encode(const Message& message, std::string& out) {
  WireWriter writer{out};
  writer.sized([&] { writer.put(message); });
}

void MessageReader::feed(std::string_view bytes) {
  bytes_.erase(0, std::exchange(taken_, 0));
  bytes_.append(bytes);
}

Result<std::optional<Message>> MessageReader::next() {
  while (true) {
    WireReader stream{std::string_view{bytes_}.substr(taken_)};
    const std::string_view frame = stream.sized();
    if (stream.failed()) break;
    taken_ += sizeof(WireSize) + frame.size();
    if (!frame.empty() && static_cast<std::uint8_t>(frame.front()) >= std::variant_size_v<Message>) continue;

    Message message;
    WireReader reader{frame};
    reader.get(message);
    if (reader.failed()) return Error{"a message between the daemon and the runner is damaged"};
    return std::optional{std::move(message)};
  }
  if (unread() == 0) {
    taken_ = 0;
    std::string{}.swap(bytes_);
  }
  return std::nullopt;
}

std::string encode_request(const HttpRequest& request) {
  std::string bytes;
  WireWriter{bytes}.put(request);
  return bytes;
}

Result<HttpRequest> decode_request(std::string_view bytes) {
  HttpRequest request;
  WireReader reader{bytes};
  reader.get(request);
  if (reader.failed()) return Error{"standard input does not hold a request from the runner"};
  return request;
}

}  // namespace schedulerd::protocol
