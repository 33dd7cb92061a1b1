#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/config/job_file.hpp"
#include "common/config/machine.hpp"
#include "common/config/source.hpp"

namespace schedulerd {

/// Works out what some new texts make of a catalog: which definitions come into force, and which last good ones stay.
class Planner {
 public:
  Planner(const CatalogState& state, Instant now);

  CatalogEdit& edit() { return *plan_.edit; }
  Plan& plan() { return plan_; }

  /// Takes the present text of a source, or the reason why there is none. `file` is what problems name.
  void read(const std::string& name, Result<std::string> text, const std::string& file, std::uint64_t stamp = 0);
  void remove(const std::string& name);

  /// A source as its row has it, read with the variables that it had then. The plan will list no changes.
  void restore(const std::string& name, const StoredText& stored, std::uint64_t row_hash);

  Plan finish() &&;

 private:
  struct Draft {
    std::string name;
    std::string file;
    std::optional<StoredText> stored;  ///< If it is to be stored.
    std::string row;                   ///< That, encoded as if the text had no error.
    Source* source = nullptr;
    JobFile contents;
  };

  Draft& open_draft(const std::string& name, const std::string& file, Instant first_seen);
  void parse(Draft& draft, std::string_view text, const Environment& environment);
  Job present(std::string_view name) const;
  void claim_names();
  void claim(Draft& draft, Job& job, const Job& before);
  void keep_last_good(Draft& draft);
  void break_cycles();
  void refuse_for_cycle(std::vector<Job> cycle);
  void share_out();
  void close(Draft& draft);
  static void pack(Draft& draft);
  void store(Draft& draft);
  void warn_of_past_times(Draft& draft) const;
  void list_changes();

  const CatalogState& state_;
  Instant now_;
  Plan plan_;
  std::map<std::string, Draft, std::less<>> drafts_;
  MachineCheck machine_;
  bool is_restoring_ = false;
};

}  // namespace schedulerd
