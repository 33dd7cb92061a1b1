#include "daemon/app/daemon.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "common/base/text.hpp"
#include "common/protocol/output.hpp"
#include "daemon/app/method.hpp"
#include "daemon/control/metrics_server.hpp"
#include "daemon/control/server.hpp"
#include "daemon/host/process.hpp"
#include "daemon/host/service.hpp"
#include "daemon/host/signals.hpp"

namespace schedulerd {
namespace {

constexpr Duration longest_farewell = 10s;

/// At the start, a failure is the end of the program.
template <typename T>
T required(Result<T> result) {
  if (!result) throw std::runtime_error{result.error().text()};
  return *std::move(result);
}

/// The control socket, whose file goes when the daemon does.
class SocketFile {
 public:
  explicit SocketFile(std::string path) : path_(std::move(path)) {
    // Users named by `access` must be able to reach it. Nothing else that the daemon makes is for them.
    ::umask(022);
    std::error_code left_to_bind;
    std::filesystem::create_directories(std::filesystem::path{path_}.parent_path(), left_to_bind);
    ::umask(077);
    socket_ = required(listen_on_path(path_));
  }
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  ~SocketFile() { ::unlink(path_.c_str()); }

  Descriptor take() { return std::move(socket_); }
  void open_to_all(bool open) const { ::chmod(path_.c_str(), open ? 0666 : 0600); }

 private:
  std::string path_;
  Descriptor socket_;
};

/// Owns the parts, and sees them through start-up and shutdown.
class Daemon {
 public:
  Daemon(Options options, EngineOptions engine_options)
      : options_(std::move(options)), engine_(std::move(engine_options)) {}

  ~Daemon() {
    // The threads work on what the tasks own, and the tasks on everything else.
    definitions_.stop();
    cluster_.stop();
    for (Worker* worker : {&quick_.worker, &bulk_.worker, &guests_.worker, &users_}) worker->stop();
    loop_.drop_tasks();
  }

  int run() {
    loop_.spawn(start());
    loop_.run();
    return exit_status_;
  }

 private:
  std::string store_path() const { return options_.state_directory + "/schedulerd.db"; }
  Reader new_reader() const { return required(Reader::open(store_path())); }

  std::unique_ptr<Store> open_store() {
    return required(Store::open({
        .path = store_path(),
        .remove_output = [this](RunKey key) { ::unlink(output_path(options_.state_directory, key).c_str()); },
        .recovered = [this](std::int64_t lost) { loop_.post([this, lost] { dispatcher_.store_recovered(lost); }); },
        .pruning_failed = [](const Error& error) { log(Level::warning, error.text()); },
    }));
  }

  Task<> start() {
    Status started;
    try {
      runner_.reach_ahead();
      started = co_await definitions_.start();
      if (started && !stopping_) co_await open_for_business();
    } catch (const std::exception& failure) {
      started = Error{failure.what()};
    }
    if (started) co_return;
    log(Level::error, started.error().text());
    exit_status_ = 1;
    loop_.stop();
  }

  Task<> open_for_business() {
    dispatcher_.start();
    co_await runner_.first_contact();
    feed_.watch_output();
    cluster_.start();
    control_.emplace(
        loop_, bulk_.worker, socket_.take(), open_files_.rlim_max,
        [this](uid_t uid) { return check_access(parts_, uid); },
        [this](Call& call) { return handle_call(parts_, call); });
    const std::string jobs = counted(engine_.census().jobs, "job");
    log(Level::info,
        fmt::format("schedulerd {} is ready, with {}, on {}", SCHEDULERD_VERSION, jobs, printable(options_.socket)));
    Service::status(jobs);
    Service::ready();
  }

  void apply_settings(const Settings& settings) {
    const HistorySettings& history = settings.history;
    store_->set_retention({history.runs_per_job, history.output_per_run, history.output_total, history.keep});
    runner_.set_output_limit(history.output_per_run);
    cluster_.configure(settings);
    socket_.open_to_all(!settings.access.users.empty() || !settings.access.groups.empty());
    if (metrics_status_ && metrics_address_ == settings.metrics.listen) return;
    metrics_.close();
    metrics_address_ = settings.metrics.listen;
    metrics_status_ = metrics_address_ ? metrics_.listen(metrics_address_->host, metrics_address_->port) : Status{};
    if (!metrics_status_) log(Level::error, metrics_status_.error().text());
  }

  void take_signal(int number) {
    if (number == SIGCHLD) return reap_children();
    if (number == SIGHUP) return definitions_.reload_soon();
    if (!std::exchange(stopping_, true)) loop_.spawn(shut_down());
  }

  Task<> shut_down() {
    Service::stopping();
    log(Level::info, options_.container ? "stopping, and ending the live runs" : "stopping; live runs will finish");
    if (control_) {
      co_await cluster_.leave();
      engine_.shut_down(options_.container, read_clocks());
      (void)co_await dispatcher_.stored();
      if (options_.container) co_await runner_.runs_ended();
    }
    // The runner keeps what is not acknowledged, so a disk or runner that hangs costs nothing but this wait.
    farewell_.start(longest_farewell);
    (void)co_await dispatcher_.stored();
    co_await cluster_.leave();
    co_await runner_.drain();
    loop_.stop();
  }

  const Options options_;
  const Descriptor state_lock_ = required(claim_state_directory(options_.state_directory));
  SocketFile socket_{options_.socket};
  const rlimit open_files_ = raise_open_file_limit();
  Loop loop_;
  Service service_{loop_};
  Signals signals_{loop_, [this](int number) { take_signal(number); }};
  Timer farewell_{loop_, [this] { loop_.stop(); }};
  Engine engine_;
  const std::unique_ptr<Store> store_ = open_store();
  Feed feed_{loop_, output_directory(options_.state_directory)};
  RunnerLink runner_{loop_, {options_.state_directory, options_.container, open_files_.rlim_cur}, options_.socket};
  Dispatcher dispatcher_{loop_, engine_, *store_, runner_, feed_};
  ClusterLink cluster_{loop_, engine_, dispatcher_, [this] { return new_reader(); }};
  Definitions definitions_{
      loop_, engine_, dispatcher_, *store_, new_reader(), options_.config_directory, [this](const Settings& settings) {
        apply_settings(settings);
      }};
  Archive quick_{loop_, "quick", new_reader()};
  Archive bulk_{loop_, "bulk", new_reader()};
  Archive guests_{loop_, "guests", new_reader()};
  Worker users_{loop_, "users"};
  Turnstile submitting_{loop_};
  Status metrics_status_;
  std::optional<ListenAddress> metrics_address_;
  const Parts parts_{options_, read_clocks().wall, loop_,  engine_, *store_, feed_,  runner_,     dispatcher_,
                     cluster_, definitions_,       quick_, bulk_,   guests_, users_, submitting_, metrics_status_};
  MetricsServer metrics_{loop_, [this] { return gather_metrics(parts_, {}); }};
  std::optional<ControlServer> control_;
  bool stopping_ = false;
  int exit_status_ = 0;
};

}  // namespace

int run_daemon(int argc, char** argv, EngineOptions engine_options) {
  keep_memory_lean();
  take_over_signals();
  int status = 1;
  try {
    const auto options = read_options(argc, argv);
    if (const int* early_status = std::get_if<int>(&options)) return *early_status;
    set_log_level(std::get<Options>(options).log_level);
    engine_options.host = host_name();
    engine_options.boot = boot_identity();
    status = Daemon{std::get<Options>(options), std::move(engine_options)}.run();
  } catch (const std::exception& failure) {
    log(Level::error, failure.what());
  }
  flush_log();
  return status;
}

}  // namespace schedulerd
