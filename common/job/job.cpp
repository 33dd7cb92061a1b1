#include "common/job/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <new>

#include "common/job/profile_table.hpp"

namespace schedulerd {
namespace {

enum class PackedAction : std::uint8_t { words, shell, http };

/// Takes the first of a profile's usual words; empty once there are no more.
std::string_view take_word(std::string_view& words) {
  const std::string_view word{words.data(), std::min(words.find('\0'), words.size())};
  words.remove_prefix(std::min(words.size(), word.size() + 1));
  return word;
}

/// Writes numbers seven bits to the byte, and each text behind its length. The length of a command's word is one more,
/// or zero for the usual word in that place.
class TextPacker {
 public:
  explicit TextPacker(std::string_view usual_words) : usual_words_(usual_words) {}

  void number(std::size_t value) {
    for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
    bytes_.push_back(static_cast<char>(value));
  }

  void text(std::string_view value) {
    number(value.size());
    bytes_.append(value);
  }

  void action(const Words& words) {
    number(static_cast<std::size_t>(PackedAction::words));
    number(words.size());
    for (const std::string& word : words) {
      const bool is_usual = word == take_word(usual_words_);
      number(is_usual ? 0 : word.size() + 1);
      if (!is_usual) bytes_.append(word);
    }
  }

  void action(const ShellText& shell) {
    number(static_cast<std::size_t>(PackedAction::shell));
    text(shell.text);
  }

  void action(const HttpRequest& http) {
    number(static_cast<std::size_t>(PackedAction::http));
    text(http.url);
    text(http.method);
    number(http.headers.size());
    for (const auto& [name, value] : http.headers) {
      text(name);
      text(value);
    }
    number(http.body.has_value());
    if (http.body) text(*http.body);
    number(http.expect_status.size());
    for (const int status : http.expect_status) number(status);
  }

  std::string_view bytes() const { return {bytes_.data(), bytes_.size()}; }

 private:
  std::string_view usual_words_;
  fmt::memory_buffer bytes_;
};

class TextUnpacker {
 public:
  TextUnpacker(const char* bytes, std::string_view usual_words) : next_(bytes), usual_words_(usual_words) {}

  std::size_t number() {
    std::size_t value = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next_++);
      value |= std::size_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  }

  std::string_view text() { return take(number()); }

  TextUnpacker& skip(std::size_t texts) {
    for (; texts > 0; --texts) text();
    return *this;
  }

  Action action() {
    const auto kind = static_cast<PackedAction>(number());
    if (kind == PackedAction::shell) return ShellText{std::string{text()}};
    if (kind == PackedAction::http) return http();
    Words words(number());
    for (std::string& each : words) each = word();
    return words;
  }

  std::string_view program() {
    return static_cast<PackedAction>(number()) == PackedAction::words && number() > 0 ? word() : "";
  }

 private:
  std::string_view take(std::size_t size) { return {std::exchange(next_, next_ + size), size}; }

  std::string_view word() {
    const std::string_view usual = take_word(usual_words_);
    const std::size_t code = number();
    return code == 0 ? usual : take(code - 1);
  }

  HttpRequest http() {
    HttpRequest request;
    request.url = text();
    request.method = text();
    request.headers.resize(number());
    for (auto& [name, value] : request.headers) {
      name = text();
      value = text();
    }
    if (number() != 0) request.body = text();
    request.expect_status.resize(number());
    for (int& status : request.expect_status) status = static_cast<int>(number());
    return request;
  }

  const char* next_;
  std::string_view usual_words_;
};

constexpr std::size_t texts_before_crons = 2;

DefinitionView view_of(const Definition& definition) {
  const auto& [triggers, tags, process, policy, source, first_seen] = definition.profile;
  return {definition.name,
          definition.description,
          definition.crons,
          definition.action,
          {triggers, tags, process, policy, source, first_seen}};
}

}  // namespace

/// Followed in memory by the packed name, description, cron text of each trigger, and action.
struct Job::Block {
  std::atomic<std::uint32_t> handles;
  std::uint32_t size;
  const KeptProfile* shared;

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this + 1), size}; }
  TextUnpacker texts() const { return {bytes().data(), shared->usual_words}; }
};

Job::Job(const Definition& definition) : Job(view_of(definition), {}) {}

Job::Job(const DefinitionView& definition, const Job& like) {
  const Words* words = std::get_if<Words>(&definition.action);
  std::unique_ptr<const KeptProfile, decltype(&release_profile)> shared{
      acquire_profile(definition.profile, words != nullptr ? *words : std::span<const std::string>{},
                      like ? like.block_->shared : nullptr),
      release_profile};
  TextPacker packer{shared->usual_words};
  packer.text(definition.name);
  packer.text(definition.description);
  for (std::size_t i = 0; i < definition.profile.triggers.size(); ++i) {
    packer.text(i < definition.crons.size() ? definition.crons[i] : std::string_view{});
  }
  std::visit([&](const auto& action) { packer.action(action); }, definition.action);

  const std::string_view bytes = packer.bytes();
  block_ = new (::operator new(sizeof(Block) + bytes.size()))
      Block{1, static_cast<std::uint32_t>(bytes.size()), shared.release()};
  std::memcpy(static_cast<void*>(block_ + 1), bytes.data(), bytes.size());
}

Job::Job(const Job& other) noexcept : block_(other.block_) {
  if (block_) block_->handles.fetch_add(1, std::memory_order_relaxed);
}

Job::~Job() {
  if (!block_ || block_->handles.fetch_sub(1, std::memory_order_acq_rel) > 1) return;
  release_profile(block_->shared);
  ::operator delete(block_);
}

std::string_view Job::name() const { return TextUnpacker{block_->bytes().data(), {}}.text(); }
std::string_view Job::description() const { return block_->texts().skip(1).text(); }
const SharedProfile& Job::profile() const { return block_->shared->profile; }
Action Job::action() const { return block_->texts().skip(texts_before_crons + triggers().size()).action(); }

std::string_view Job::program() const { return block_->texts().skip(texts_before_crons + triggers().size()).program(); }

std::string_view Job::cron_text(std::size_t trigger) const {
  return trigger < triggers().size() ? block_->texts().skip(texts_before_crons + trigger).text() : "";
}

CronSchedule Job::cron(std::size_t trigger) const {
  const Trigger& owner = profile().triggers.at(trigger);
  return *CronSchedule::parse(cron_text(trigger), owner.dialect, owner.zone);
}

Definition Job::definition() const {
  TextUnpacker texts = block_->texts();
  Definition definition{.crons = Words(triggers().size()), .profile = profile()};
  definition.name = texts.text();
  definition.description = texts.text();
  for (std::string& cron : definition.crons) cron = texts.text();
  definition.action = texts.action();
  return definition;
}

bool Job::operator==(const Job& other) const {
  if (block_ == other.block_) return true;
  return block_ && other.block_ && block_->shared == other.block_->shared && block_->bytes() == other.block_->bytes();
}

std::string_view owner_of(std::string_view job_name) {
  const std::size_t slash = job_name.find('/');
  return slash == std::string_view::npos ? std::string_view{} : job_name.substr(0, slash);
}

}  // namespace schedulerd
