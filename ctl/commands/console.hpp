#pragma once

#include <string>
#include <string_view>

#include "common/base/json.hpp"

namespace schedulerd::ctl {

/// The bytes of a file, or of stdin for "-".
Result<std::string> read_input(const std::string& path, std::size_t limit);

// Data goes to stdout, through a buffer. These throw `Failure` if it cannot be written.
void print(std::string_view bytes);
void print_line(std::string_view line);
void flush_output();

/// A complaint or a remark, on stderr and after all that was printed. Control characters are escaped.
void complain(std::string_view message);

/// Complains of each of the socket's problems. True if one is an error.
bool complain_of(const Json& problems);

/// A JSON array that is printed as it grows, an item a line.
class PrintedArray {
 public:
  void add(std::string_view item);
  void close() const;

 private:
  bool empty_ = true;
};

}  // namespace schedulerd::ctl
