#pragma once

#include <cstddef>
#include <map>
#include <string>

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

  [[nodiscard]] const std::map<RunKey, Kept>& all() const { return kept_; }

 private:
  std::string path_;
  std::map<RunKey, Kept> kept_;
  std::size_t saved_ = 0;
  std::size_t file_size_ = 0;  ///< Up to the end of the last whole ending.
};

}  // namespace schedulerd::runner
