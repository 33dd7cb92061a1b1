#include "daemon/store/store.hpp"

#include "daemon/store/schema.hpp"
#include "daemon/store/seal.hpp"
#include "daemon/store/sources.hpp"
#include "daemon/store/writer.hpp"

namespace schedulerd {
namespace {

Stored read_stored(Database& database) {
  Stored stored;
  for (Query rows = database.query("SELECT seal, progress, * FROM records WHERE key IN "
                                   "(SELECT key FROM records INDEXED BY by_job WHERE shelf <= 2) ORDER BY key");
       rows.next();) {
    const auto seal = rows.get<std::int64_t>();
    StoredRecord& open = stored.open_records.emplace_back();
    rows.read(open.progress);
    open.record = read_record(rows);
    check_seal(open.record.job, open.progress, seal);
  }
  for (Query rows = database.query("SELECT name, state, vanished, seal FROM jobs"); rows.next();) {
    StoredJob& job = stored.jobs.emplace_back();
    rows.read(job.name, job.state, job.vanished);
    check_seal(job.name, job.state, rows.get<std::int64_t>());
  }
  if (Query row = database.query("SELECT state, seal FROM engine"); row.next()) {
    row.read(stored.engine_state);
    check_seal("engine", stored.engine_state, row.get<std::int64_t>());
  }
  return stored;
}

/// Damage that opening did not meet stops the start all the same, so the store must stay as it is.
template <typename Loaded>
Result<Loaded> load_or_leave(Database& database, Loaded (*read)(Database&)) {
  Result<Loaded> loaded = read_snapshot(database, [&] { return read(database); });
  if (!loaded) leave_untouched(database);
  return loaded;
}

}  // namespace

Result<std::unique_ptr<Store>> Store::open(StoreOptions options) {
  Result<Database> database = open_for_writing(options.path);
  if (!database) return database.error();
  const std::string path = options.path;
  try {
    return std::unique_ptr<Store>{new Store{std::make_unique<Writer>(std::move(*database), std::move(options))}};
  } catch (const SqlError& error) {
    return store_error(error, "open", path);
  }
}

Store::Store(std::unique_ptr<Writer> writer) : writer_(std::move(writer)) {}
Store::~Store() = default;

Result<Stored> Store::load() { return load_or_leave(writer_->database(), read_stored); }
Result<std::vector<StoredSource>> Store::load_sources() { return load_or_leave(writer_->database(), read_sources); }

void Store::commit(Batch batch, std::function<void(Status)> done) {
  writer_->commit(std::move(batch), std::move(done));
}
void Store::set_retention(const Retention& retention) { writer_->set_retention(retention); }
std::optional<Error> Store::trouble() const { return writer_->trouble(); }
std::optional<Error> Store::stall() const { return writer_->stall(); }

}  // namespace schedulerd
