#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/result.hpp"
#include "common/job/record.hpp"

/// An attempt's output is one file, which exists only if there was any. The first half of the limit holds the head,
/// and the second is a ring that holds the tail. The runner writes it; the daemon reads and deletes it.
namespace schedulerd {

/// The one folder of all output files. It exists once the runner has said `Hello`. To follow a run, watch this folder
/// for `IN_CREATE` or the file for `IN_MODIFY`, and read on from where you were.
[[nodiscard]] std::string output_directory(const std::string& state_directory);

/// `<output_directory>/<id>.<attempt>`.
[[nodiscard]] std::string output_path(const std::string& state_directory, RunKey key);

/// The size of the file of an attempt that wrote `output_bytes`; 0 if it has none.
[[nodiscard]] std::int64_t output_file_size(std::int64_t output_bytes, std::int64_t limit);

struct OutputPiece {
  /// Empty if there is no more yet, or no file. In place of bytes that were cut stands a line that counts them.
  std::string bytes;
  std::int64_t next = 0;  ///< The offset to read on from.
};

/// Up to `most` bytes from `offset`, which counts what the run wrote, kept or not. Safe while the file is written.
Result<OutputPiece> read_output(const std::string& path, std::int64_t offset, std::size_t most = 65536);

/// What an output file starts with.
struct OutputHeader {
  std::int64_t head = 0;  ///< Capacities.
  std::int64_t ring = 0;
  /// Both are 0 until something is cut; the file's size tells the length till then. `claimed` moves before a write and
  /// `written` after it, so a reader can tell which of the bytes that it read were being replaced.
  std::int64_t claimed = 0;
  std::int64_t written = 0;
};

/// Holds no descriptor between writes, so thousands cost none.
class OutputWriter {
 public:
  OutputWriter(std::string path, std::int64_t limit);

  /// After a failure, such as a full disk, all that follows is counted as cut.
  Status append(std::string_view bytes);

  /// All that was appended, kept or not.
  [[nodiscard]] std::int64_t size() const { return size_; }

 private:
  bool store(int file, std::string_view bytes);

  std::string path_;
  OutputHeader header_;
  std::int64_t size_ = 0;
};

}  // namespace schedulerd
