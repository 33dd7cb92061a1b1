#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "common/base/file.hpp"
#include "common/job/record.hpp"

namespace schedulerd::runner {

/// The endings that no daemon has acknowledged, with a file in which they outlive the runner.
class Endings {
 public:
  struct Kept {
    KnownRun run;
    Ending ending;
    bool saved = false;
  };

  /// Takes over what a predecessor saved at `path`.
  explicit Endings(std::string path);

  void add(const KnownRun& run, Ending ending);
  void forget(RunKey key);

  /// Appends to the file those that are not in it. False if they would be lost by leaving now.
  bool save();

  /// The last act of a runner that has no runs. If it can save, it notes that the file tells of all that `incarnation`
  /// started and no daemon has stored.
  void seal(const std::string& incarnation);

  /// The incarnation that a predecessor sealed the file with, which this runner may carry on. Removes the seal, so that
  /// it cannot vouch for what is started from now on.
  [[nodiscard]] std::optional<std::string> unseal();

  [[nodiscard]] const std::map<RunKey, Kept>& all() const { return kept_; }

 private:
  [[nodiscard]] Descriptor open_at_end() const;

  std::string path_;
  std::string seal_;
  std::map<RunKey, Kept> kept_;
  std::size_t saved_ = 0;
  std::size_t file_size_ = 0;  ///< Up to the end of the last whole ending.
};

}  // namespace schedulerd::runner
