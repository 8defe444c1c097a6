// Events: SYCL 2020 section 4.6.6.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "exception.hpp"
#include "headrace/hls/options.h"
#include "headrace/runtime.h"

namespace sycl {
namespace info {
enum class event_command_status { submitted = HR_QUEUED, running = HR_RUNNING, complete = HR_COMPLETE };
namespace event {
struct command_execution_status {};
}  // namespace event
namespace event_profiling {
using command_submit = std::integral_constant<int, HR_QUEUED>;
using command_start = std::integral_constant<int, HR_RUNNING>;
using command_end = std::integral_constant<int, HR_COMPLETE>;
}  // namespace event_profiling
}  // namespace info

namespace detail {
// As a default argument, the place in the user's code that a deadlock's diagnosis names.
using call_site = ihc::detail::Site;

// Once a board has failed, whatever would take a command for done throws.
inline std::atomic<bool> fault_was_thrown{false};
inline void require_device() {
  const char *fault = hr_device_fault();
  if (fault) fault_was_thrown = true;
  require(!fault, errc::runtime, fault);
}

// Exceptions from a queue's host tasks, until the program asks for them.
class async_errors {
 public:
  explicit async_errors(async_handler handler) : handler_(std::move(handler)) {}

  void add(std::exception_ptr error) {
    std::lock_guard lock(mutex_);
    pending_.push_back(error);
  }

  void deliver() {
    exception_list errors;
    {
      std::lock_guard lock(mutex_);
      errors.swap(pending_);
    }
    if (errors.empty()) return;
    if (handler_) return handler_(std::move(errors));
    [&]() noexcept { std::rethrow_exception(errors.front()); }();  // the default is to print it and terminate
  }

 private:
  async_handler handler_;
  std::mutex mutex_;
  exception_list pending_;
};

struct command {
  explicit command(hr_event *owned) : handle(owned) {}
  command(const command &) = delete;
  ~command() { hr_event_release(handle); }

  hr_event *const handle;
  bool profiled = false;
  std::shared_ptr<async_errors> errors;
};
using command_ptr = std::shared_ptr<command>;

// Commands that something must wait for.
class command_set {
 public:
  void add(const command_ptr &added) {
    if (!added) return;
    // Forgetting finished commands only when the vector would grow keeps both time and memory linear.
    if (commands_.size() == commands_.capacity()) {
      commands_.erase(std::remove_if(commands_.begin(), commands_.end(), finished), commands_.end());
      commands_.reserve(2 * commands_.size());
    }
    commands_.push_back(added);
  }
  void add(const command_set &others) {
    for (const command_ptr &each : others.commands_) add(each);
  }
  bool is_complete() const { return std::all_of(commands_.begin(), commands_.end(), finished); }
  void wait(call_site site) const {
    wait_quietly(site);
    require_device();
  }
  void wait_quietly(call_site site) const {
    for (const command_ptr &each : commands_) hr_event_wait(each->handle, site.file, site.line);
  }
  void settle() const {
    for (const command_ptr &each : commands_) hr_event_settle(each->handle);
  }
  void then_free(void *allocation) const {
    const std::vector<hr_event *> after = handles();
    hr_event_release(hr_host_action([](void *base) { hr_free(base); }, allocation, after.data(), after.size()));
  }
  std::vector<hr_event *> handles() const {
    std::vector<hr_event *> result;
    for (const command_ptr &each : commands_) result.push_back(each->handle);
    return result;
  }

 private:
  static bool finished(const command_ptr &each) { return hr_event_status(each->handle) == HR_COMPLETE; }

  std::vector<command_ptr> commands_;
};

// Makes each submission, which may touch a queue and several buffers, one step. Never held while waiting.
inline std::mutex submission_mutex;
}  // namespace detail

class event {
 public:
  event() = default;

  void wait(detail::call_site site = detail::call_site()) const {
    if (command_) hr_event_wait(command_->handle, site.file, site.line);
    detail::require_device();
  }
  void wait_and_throw(detail::call_site site = detail::call_site()) const {
    wait(site);
    if (command_) command_->errors->deliver();
  }
  static void wait(const std::vector<event> &events, detail::call_site site = detail::call_site()) {
    for (const event &each : events) each.wait(site);
  }
  static void wait_and_throw(const std::vector<event> &events, detail::call_site site = detail::call_site()) {
    for (const event &each : events) each.wait_and_throw(site);
  }

  template <class Descriptor>
  info::event_command_status get_info() const {
    static_assert(std::is_same_v<Descriptor, info::event::command_execution_status>);
    const int status = command_ ? hr_event_poll(command_->handle) : HR_COMPLETE;
    detail::require_device();
    return info::event_command_status(status);
  }

  template <class Descriptor>
  uint64_t get_profiling_info(detail::call_site site = detail::call_site()) const {
    detail::require(command_ && command_->profiled, errc::invalid,
                    "profiling needs a queue with property::queue::enable_profiling");
    if (Descriptor::value == HR_COMPLETE) wait(site);
    if (Descriptor::value == HR_RUNNING && hr_event_status(command_->handle) == HR_QUEUED) wait(site);
    return hr_event_time(command_->handle, Descriptor::value);
  }

  friend bool operator==(const event &a, const event &b) { return a.command_ == b.command_; }
  friend bool operator!=(const event &a, const event &b) { return !(a == b); }

 private:
  friend class handler;
  friend class queue;
  explicit event(detail::command_ptr command) : command_(std::move(command)) {}

  detail::command_ptr command_;
};
}  // namespace sycl
