#include "ctl/commands/console.hpp"

#include <unistd.h>

#include <cstdio>
#include <string>

#include "common/base/file.hpp"
#include "ctl/client/failure.hpp"
#include "ctl/render/terminal.hpp"

namespace schedulerd::ctl {
namespace {

constexpr std::size_t output_buffer_bytes = 65536;

std::string pending_output;

void write_output(std::string_view bytes) { must(write_all(STDOUT_FILENO, bytes)); }

}  // namespace

Result<std::string> read_input(const std::string& path, std::size_t limit) {
  return path == "-" ? read_all(STDIN_FILENO, "stdin", limit) : read_file(path, limit);
}

void print(std::string_view bytes) {
  if (pending_output.size() + bytes.size() > output_buffer_bytes) flush_output();
  if (bytes.size() > output_buffer_bytes) return write_output(bytes);
  pending_output.reserve(output_buffer_bytes);
  pending_output += bytes;
}

void print_line(std::string_view line) {
  print(line);
  print("\n");
}

void flush_output() { write_output(std::exchange(pending_output, {})); }

void complain(std::string_view message) {
  flush_output();
  std::string text;
  for (const std::string& line : lines_of(message)) text += line + '\n';
  std::fputs(text.c_str(), stderr);
}

bool complain_of(const Json& problems) {
  bool any_error = false;
  for (const Json& problem : problems.items()) {
    complain(problem["text"].text());
    any_error = any_error || problem["severity"].text() == "error";
  }
  return any_error;
}

void PrintedArray::add(std::string_view item) {
  print(std::exchange(empty_, false) ? "[\n" : ",\n");
  print(item);
}

void PrintedArray::close() const { print(empty_ ? "[]\n" : "\n]\n"); }

}  // namespace schedulerd::ctl
