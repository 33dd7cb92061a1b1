#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "common/base/text.hpp"
#include "common/job/draft.hpp"

namespace schedulerd {
namespace {

struct JobNameForm : BytesForm {
  static std::optional<std::string> read(const Value& value) {
    std::optional<std::string> name = BytesForm::read(value);
    const Status valid = name && !value.reading().frozen ? check_job_name(*name) : Status{};
    if (!valid) name = value.fail(valid.error());
    return name;
  }
};

/// A program and its arguments; `[]` is none.
struct WordsForm : ListForm<TextForm> {
  static constexpr OptionKind kind = OptionKind::words;
  static constexpr std::string_view placeholder = "WORDS";
  static std::optional<Words> read(const Value& value) {
    if (!value.json().if_array()) return value.wrong_type("a list of words", R"(write it like ["program", "-option"])");
    std::optional<Words> words = ListForm::read(value);
    if (words && !words->empty() && words->front().empty()) value.refuse({"the first word is empty", "name a program"});
    return words;
  }
  static Json schema() { return schema_of_list(TextForm::schema()); }
};

struct AccountForm : TextForm {
  static constexpr std::string_view placeholder = "NAME";
  static std::optional<std::string> read(const Value& value) {
    if (value.json().if_integer()) return value.json().dump();
    std::optional<std::string> name = TextForm::read(value);
    // A template's unset variable must not turn `defaults.user` into root.
    if (name && name->empty()) value.refuse({"the name is empty", "write a name or number, or leave the key out"});
    return name;
  }
  static Json schema() { return schema_of_either(TextForm::schema(), schema_of_type("integer")); }
};

struct PathForm : TextForm {
  static constexpr OptionKind kind = OptionKind::path;
  static constexpr std::string_view placeholder = "PATH";
  static std::optional<std::string> read(const Value& value) {
    std::optional<std::string> path = TextForm::read(value);
    if (path && !path->empty() && !path->starts_with('/')) {
      value.refuse({in_quotes(*path) + " is not an absolute path", R"(write the whole path, starting with "/")"});
    }
    return path;
  }
};

/// Octal digits, whether in a string or a number: JSON has no way to write 027.
struct UmaskForm : SizeForm {
  static constexpr std::string_view placeholder = "MASK";
  static std::optional<int> read(const Value& value) {
    const char* remedy = R"(write octal digits, like "027")";
    if (!value.json().if_string() && !value.json().if_integer()) return value.wrong_type("a string", remedy);
    const std::string digits = *ScalarForm::read(value);
    const bool octal =
        !digits.empty() && digits.size() <= 4 && digits.find_first_not_of("01234567") == std::string::npos;
    const int mask = octal ? std::stoi(digits, nullptr, 8) : -1;
    if (mask < 0 || mask > 0777) return value.fail({in_quotes(digits) + " is not a umask", remedy});
    return mask;
  }
  static Json write(int mask) { return fmt::format("{:03o}", mask); }
};

struct EnvironmentForm : NamedForm<ScalarForm> {
  static std::optional<NamedValues> read(const Value& value) {
    std::optional<NamedValues> variables = NamedForm::read(value);
    for (const auto& [name, text] : *variables) {
      if (!name.empty() && name.find_first_of(std::string_view{"=\0", 2}) == std::string::npos) continue;
      value.refuse({in_quotes(name) + " is not a variable's name", R"(write it like {"NAME": "value"})"});
    }
    return variables;
  }
  static void merge(NamedValues& below, const NamedValues& above) {
    NamedValues merged;
    std::set_union(above.begin(), above.end(), below.begin(), below.end(), std::back_inserter(merged),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
    below = std::move(merged);
  }
};

struct MemoryForm : SizeForm {
  static std::optional<std::int64_t> read(const Value& value) {
    const std::optional<std::int64_t> bytes = SizeForm::read(value);
    if (bytes && *bytes < 65536) {
      value.refuse({fmt::format("no program can run in {}", counted(*bytes, "byte")), R"(add a unit, as in "512MiB")"});
    }
    return bytes;
  }
};

/// Cores, or a percentage of one.
struct CoresForm : DurationForm {
  static constexpr std::string_view placeholder = "CORES";
  static std::optional<double> read(const Value& value) {
    std::string text = value.json().if_string() ? *value.json().if_string() : value.json().dump();
    const double per_core = text.ends_with('%') ? 100 : 1;
    double count = 0;
    const bool parsed = absl::SimpleAtod(text.substr(0, text.size() - (per_core > 1 ? 1 : 0)), &count);
    if (parsed && count / per_core >= 0.01 && count / per_core <= 10'000) return count / per_core;
    return value.fail(
        {in_quotes(text) + " is not a share of the CPUs", R"(write cores from 0.01 up, like 0.5 or "50%")"});
  }
  static Json write(double cores) { return cores; }
  static Json schema() { return schema_of_either(schema_of_type("number"), schema_of_type("string")); }
};

const Table<Limits>& limit_fields() {
  static const Table<Limits> table{
      Row<MemoryForm, &Limits::memory>{"memory", "The most memory that a run may use", "", "--memory"},
      Row<CoresForm, &Limits::cpu>{"cpu", "The most cores that a run may use", "", "--cpu"},
      Row<IntegerForm<1>, &Limits::tasks>{"tasks", "The most processes and threads that a run may have", "", "--tasks"},
  };
  return table;
}

struct LimitsForm : ObjectForm<Limits, limit_fields> {
  static std::vector<FieldInfo> parts() { return info_of(limit_fields()); }
};

}  // namespace

std::optional<Action> CommandForm::read(const Value& value) {
  const auto refuse_empty = [&] { value.refuse({"the command is empty", "name a program to run"}); };
  if (value.json().if_array()) {
    std::optional<Words> words = WordsForm::read(value);
    if (words && words->empty()) refuse_empty();
    return words;
  }
  if (!value.json().if_string() && !value.json().if_bytes()) {
    return value.wrong_type("a string or a list of words", R"(write "shell text" or ["program", "argument"])");
  }
  ShellText shell{*TextForm::read(value)};
  if (std::ranges::all_of(shell.text, absl::ascii_isspace)) refuse_empty();
  return shell;
}

Json CommandForm::write(const Action& action) {
  if (const auto* words = std::get_if<Words>(&action)) return WordsForm::write(*words);
  const auto* shell = std::get_if<ShellText>(&action);
  return shell ? TextForm::write(shell->text) : Json{};
}

Json CommandForm::schema() { return schema_of_either(TextForm::schema(), WordsForm::schema()); }

const Table<Draft>& what_fields() {
  static const Table<Draft> table{
      Row<JobNameForm, &Draft::name>{"name", "What the job is called"},
      Row<BytesForm, &Draft::description>{"description", "What the job is for"},
      Row<ListForm<TextForm>, &Draft::tags>{"tags", "Labels by which to select the job", "", "--tag"},
      Row<FlagForm, &Policy::enabled>{"enabled", "False keeps the job from being scheduled"},
      Row<CommandForm, &Draft::action>{"command", "What to run: text for the shell or, in a file, a list of words"},
      Row<HttpForm, &Draft::action>{"http", "A request to send instead of running a command"},
      Row<WordsForm, &Process::shell>{"shell", "The words before shell text; /bin/bash -o pipefail -c by default"},
      Row<AccountForm, &Process::user>{"user", "Whom to run as; the daemon's user by default"},
      Row<AccountForm, &Process::group>{"group", "The group to run as; the user's by default"},
      Row<PathForm, &Process::directory>{"workingDirectory", "Where to run; the user's home by default"},
      Row<UmaskForm, &Process::umask>{"umask", "The mask for new files; 022 by default"},
      Row<IntegerForm<-20, 19>, &Process::nice>{"nice", "The CPU priority, from -20 (highest) to 19"},
      Row<BytesForm, &Process::input>{"stdin", "Text for the standard input"},
      Row<EnvironmentForm, &Process::environment>{"environment", "Environment variables to set", "", "--env"},
      Row<PathForm, &Process::environment_file>{"environmentFile", "A file of NAME=value lines, read at each launch"},
      Row<FlagForm, &Process::inherit_environment>{"inheritEnvironment", "Start from the daemon's environment"},
      Row<WordsForm, &Process::wrapper>{"wrapper", "Words to put before the command"},
      Row<LimitsForm, &Process::limits>{"limits", "Limits on memory, CPU and tasks, through cgroup v2"},
  };
  return table;
}

}  // namespace schedulerd
