#include "common/crontab/crontab.hpp"

#include <fmt/core.h>

#include "common/base/text.hpp"
#include "common/crontab/line.hpp"
#include "common/crontab/naming.hpp"
#include "common/crontab/variables.hpp"
#include "common/schedule/cron.hpp"
#include "common/schedule/scanner.hpp"
#include "common/schedule/warnings.hpp"

namespace schedulerd {
namespace {

/// Each job repeats the variables, so a small crontab could otherwise ask for more than a job file may hold.
constexpr std::size_t max_imported_bytes = max_crontab_size;
constexpr std::size_t bytes_per_job = 256;
constexpr std::size_t max_import_errors = 1000;
constexpr std::size_t max_description_bytes = 1000;

/// A line that was commented out, or a legend of the columns, says nothing of the next job.
bool is_prose(std::string_view comment) {
  if (comment.starts_with("m h") && comment.find("dow") != std::string_view::npos) return false;
  if (comment.find_first_not_of("-=*_|.# \t") == std::string_view::npos) return false;
  const auto line = parse_crontab_line(comment, false);
  const auto* entry = line ? std::get_if<CrontabEntry>(&*line) : nullptr;
  return entry == nullptr || !(entry->schedule == "@reboot" || CronPattern::parse(entry->schedule, Dialect::unix_cron));
}

class CrontabImporter {
 public:
  explicit CrontabImporter(const CrontabOptions& options) : options_(options) {}

  void read(const CrontabFile& file) {
    path_ = printable(file.path);
    variables_ = {};
    comment_.clear();
    Scanner scanner{file.text};
    scanner.take("\xEF\xBB\xBF");
    for (line_number_ = 1; !scanner.done(); ++line_number_, scanner.take('\n')) {
      if (errors_ >= max_import_errors) return fail({"too many errors, so the rest was not read", "is it a crontab?"});
      if (bytes_ > max_imported_bytes) {
        return fail({"the job file would be too large, so the rest was not read", "import the crontab in parts"});
      }
      read_line(scanner.take_while([](char c) { return c != '\n'; }));
    }
  }

  CrontabImport finish() && {
    CrontabImport result{.problems = std::move(problems_)};
    result.job_file.add("jobs", std::move(jobs_));
    return result;
  }

 private:
  void read_line(std::string_view text) {
    const auto line = parse_crontab_line(text, options_.system);
    if (!line) {
      fail(line.error());
    } else if (const auto* comment = std::get_if<CrontabComment>(&*line)) {
      return remember(comment->text);
    } else if (const auto* variable = std::get_if<CrontabVariable>(&*line)) {
      if (const auto warning = variables_.set(*variable)) warn(*warning);
    } else if (const auto* entry = std::get_if<CrontabEntry>(&*line)) {
      bytes_ += text.size() + comment_.size() + variables_.bytes() + bytes_per_job;
      if (const Status added = add_job(*entry); !added) fail(added.error());
    }
    comment_.clear();
  }

  /// A job's description is the paragraph of comments right above it.
  void remember(std::string_view comment) {
    const bool prose = is_prose(comment);
    const bool is_rule = comment.find_first_not_of("-=_# \t") == std::string_view::npos;
    if (!is_rule && (!prose || paragraph_ended_)) comment_.clear();
    paragraph_ended_ = !prose;
    if (!prose) return;
    for (Scanner scanner{comment}; !scanner.done() && comment_.size() < max_description_bytes; scanner.blanks()) {
      comment_ += (comment_.empty() ? "" : " ") + printable(scanner.word().substr(0, max_description_bytes));
    }
  }

  Status add_job(const CrontabEntry& entry) {
    const std::string_view user = options_.system ? entry.user : options_.user;
    Json job;
    job.add("name", names_.name_for(entry, user));
    if (!comment_.empty()) job.add("description", comment_);
    if (Status added = add_schedule(entry.schedule, job); !added) return added;
    if (Status added = variables_.add_timing(job); !added) return added;
    if (!user.empty()) job.add("user", user);
    job.add("command", entry.command);
    if (!entry.input.empty()) job.add("stdin", entry.input);
    if (Status added = variables_.add_surroundings(job); !added) return added;
    job.add("overlap", "allow");
    const char* hook = entry.mails_only_on_failure ? "onFailure" : "onOutput";
    if (Status added = variables_.add_mail(hook, user, job); !added) return added;
    warn_of_command(entry);
    jobs_.push_back(std::move(job));
    return {};
  }

  Status add_schedule(const std::string& text, Json& job) {
    if (Scanner::same_word(text, "@reboot")) {
      job.add("onBoot", true);
      return {};
    }
    const auto schedule = CronSchedule::parse(text, Dialect::unix_cron, Zone{});
    if (!schedule) return schedule.error();
    const bool fires = schedule->ever_fires();
    job.add("cron", fires ? text : "-");
    if (!fires) warn({fmt::format("no year has the date of {}, so the job only runs by hand", in_quotes(text))});
    if (schedule->pattern().wraps) {
      warn({"a range that runs backwards wraps round here, while cron may have matched nothing for it",
            "check that the job should run at those times"});
    }
    for (const Error& warning : cron_warnings(*schedule)) warn(warning);
    return {};
  }

  void warn_of_command(const CrontabEntry& entry) {
    if (entry.has_bare_percent) {
      warn({"a bare % ends the command, and the rest of the line is its standard input, as in cron",
            R"(if the command should get the %, write \% and import it again)"});
    }
    const std::string_view first_word = Scanner{entry.command}.word();
    if (!options_.system && first_word == "root") {
      warn({R"(the command starts with "root")", "pass --system if the lines have a user field"});
    }
    if (first_word == "*" || first_word == "?" || entry.user == "*") {
      warn({"the schedule seems to have six fields, but cron reads five", "remove the seconds field"});
    }
  }

  void warn(const Error& warning) { report(CrontabProblem::Severity::warning, warning); }

  void fail(const Error& error) {
    ++errors_;
    report(CrontabProblem::Severity::error, error);
  }

  void report(CrontabProblem::Severity severity, const Error& error) {
    problems_.push_back({severity, error.at(fmt::format("{}: line {}", path_, line_number_))});
  }

  const CrontabOptions& options_;
  CrontabNames names_;
  Json::Array jobs_;
  std::vector<CrontabProblem> problems_;
  std::size_t errors_ = 0;
  std::size_t bytes_ = 0;

  std::string path_;
  std::size_t line_number_ = 0;
  CrontabVariables variables_;
  std::string comment_;
  bool paragraph_ended_ = false;
};

}  // namespace

CrontabImport import_crontabs(std::span<const CrontabFile> files, const CrontabOptions& options) {
  CrontabImporter importer{options};
  for (const CrontabFile& file : files) importer.read(file);
  return std::move(importer).finish();
}

}  // namespace schedulerd
