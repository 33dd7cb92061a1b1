#include "daemon/app/feed.hpp"

#include <sys/inotify.h>

#include <cstdint>
#include <cstdlib>

#include "daemon/host/inotify.hpp"
#include "daemon/host/log.hpp"

namespace schedulerd {

Feed::Subscription::Subscription(Feed& feed, RunId run, const Subscriber& subscriber)
    : feed_(feed), place_(feed.subscribers_.emplace(run, &subscriber)) {
  if (subscriber.output && feed.output_followers_++ == 0) feed.watch_output();
}

Feed::Subscription::~Subscription() {
  if (place_->second->output && --feed_.output_followers_ == 0) feed_.watch_output();
  feed_.subscribers_.erase(place_);
}

void Feed::publish(const StoredRecord& record) const {
  for (const RunId run : {record.record.key.id, everything}) {
    each(run, [&](const Subscriber& subscriber) {
      if (subscriber.record) subscriber.record(record);
    });
  }
}

void Feed::publish(Notice notice) const {
  each(everything, [&](const Subscriber& subscriber) {
    if (subscriber.notice) subscriber.notice(notice);
  });
  log(static_cast<Level>(notice.level), std::move(notice.text), std::move(notice.job), notice.run);
}

void Feed::watch_output() {
  if (!output_watch_) {
    Descriptor queue{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    if (!queue) return log(Level::warning, os_error("follow output as it is written").message);
    output_watch_.emplace(loop_, std::move(queue));
    await_output();
  }
  // For a new watch the kernel visits every name that it has cached in the folder, which is one for each past run. So
  // with no follower the watch stays, for an event of files that does not come.
  const std::uint32_t events = output_followers_ > 0 ? IN_MODIFY : IN_ATTRIB;
  ::inotify_add_watch(output_watch_->descriptor(), output_directory_.c_str(), events);
}

void Feed::await_output() {
  output_watch_->once(Watch::Event::readable, [this] {
    // Meanwhile the kernel merges events, or a flood would wake us for each write.
    output_rest_.start(10ms);
    const auto tell = [](const Subscriber& subscriber) {
      if (subscriber.output) subscriber.output();
    };
    for (const FileEvent& event : read_file_events(output_watch_->descriptor())) {
      each(std::strtoll(event.name.c_str(), nullptr, 10), tell);
      if (event.watch >= 0) continue;
      for (const auto& [run, subscriber] : subscribers_) tell(*subscriber);
    }
  });
}

void Feed::each(RunId run, const std::function<void(const Subscriber&)>& visit) const {
  for (auto [place, end] = subscribers_.equal_range(run); place != end; ++place) visit(*place->second);
}

}  // namespace schedulerd
