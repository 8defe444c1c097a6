// Events: launches and host work, each started when those that it depends on are complete.
#include <pthread.h>

#include <list>
#include <utility>

#include "host.hpp"

struct hr_event {
  enum Kind { kLaunch, kHostTask, kHostAction, kUser } kind;
  const char *subject = nullptr;  // a kernel that it waits for, to name in a deadlock
  int references = 2;             // the caller's, and the runtime's until it is complete
  int status = HR_QUEUED;
  uint64_t times[3] = {};
  size_t unmet = 0;
  std::vector<hr_event *> dependants;

  headrace::Launch launch;
  void (*run)(void *) = nullptr;
  void *data = nullptr;  // for `run`, or where a launch's result goes

  explicit hr_event(Kind kind) : kind(kind) {}
};

namespace headrace {
namespace {

struct ReadyEvents : std::list<hr_event *> {
  bool starting = false;
};

void advance(hr_event &event, hr_status status) {
  const uint64_t now = host().nanoseconds();
  while (event.status < status) event.times[++event.status] = now;
}

void complete(hr_event &event) {
  advance(event, HR_COMPLETE);
  for (hr_event *dependant : std::exchange(event.dependants, {}))
    if (--dependant->unmet == 0) lasting<ReadyEvents>().push_back(dependant);
  hr_event_release(&event);
}

void *run_host_task(void *data) {
  auto *event = static_cast<hr_event *>(data);
  host().enter_host_task();
  event->run(event->data);
  Lock lock;
  host().leave_host_task();
  hr_event_complete(event);
  return nullptr;
}

void start(hr_event &event) {
  if (event.kind == hr_event::kLaunch) {
    Device *device = host().device_of(*event.launch.kernel);
    return device ? device->launch(event.launch) : lasting<Emulator>().launch(event.launch);
  }
  advance(event, HR_RUNNING);
  if (event.kind == hr_event::kHostAction) {
    if (event.run) event.run(event.data);
    complete(event);
  } else if (event.kind == hr_event::kHostTask) {
    pthread_t thread;
    host().expect_host_task();
    if (const int error = pthread_create(&thread, nullptr, run_host_task, &event))
      hr_fatal("cannot start a thread for a host task: %s", std::strerror(error));
    pthread_detach(thread);
  }
}

hr_event *submit(hr_event *event, hr_event *const *after, size_t count) {
  Lock lock;
  event->times[HR_QUEUED] = host().nanoseconds();
  for (size_t index = 0; index < count; ++index) {
    hr_event &earlier = *after[index];
    if (earlier.status == HR_COMPLETE) continue;
    earlier.dependants.push_back(event);
    ++event->unmet;
    if (!event->subject) event->subject = earlier.subject;
  }
  if (!event->unmet) lasting<ReadyEvents>().push_back(event);
  start_ready_events();
  return event;
}

hr_event *host_work(hr_event::Kind kind, void (*run)(void *), void *data) {
  auto *event = new hr_event(kind);
  event->run = run;
  event->data = data;
  return event;
}

}  // namespace

void start_ready_events() {
  ReadyEvents &ready = lasting<ReadyEvents>();
  if (std::exchange(ready.starting, true)) return;  // a host action has submitted more
  for (; !ready.empty(); ready.pop_front()) start(*ready.front());
  ready.starting = false;
}

void Runtime::started(Launch &launch) { advance(*launch.event, HR_RUNNING); }

void Runtime::complete(Launch &launch) {
  if (launch.event->data && !launch.result.empty())
    std::memcpy(launch.event->data, launch.result.data(), launch.result.size());
  headrace::complete(*launch.event);
}

}  // namespace headrace

hr_event *hr_launch(const hr_kernel *kernel, const void *arguments, void *result, hr_event *const *after,
                    size_t count) {
  if (!kernel) hr_fatal("this kernel was not compiled by headrace; build its source with our icpx, i++ or aoc");
  if (!kernel->function) headrace::start_stand_in();  // a component is always waited for
  const auto *block = static_cast<const uint8_t *>(arguments);
  auto *event = new hr_event(hr_event::kLaunch);
  event->subject = kernel->name;
  event->data = result;
  event->launch = {kernel, {block, block + kernel->argument_bytes}, std::vector<uint8_t>(kernel->result_bytes), event};
  headrace::Lock lock;
  for (uint32_t index = 0; index < kernel->pipe_count; ++index) {
    hr_pipe *address;
    std::memcpy(&address, block + kernel->pipes[index].offset, sizeof address);
    if (!address) continue;
    headrace::Pipe &pipe = headrace::Pipe::at(address);
    pipe.name = kernel->pipes[index].name;
    pipe.leads_outside();
  }
  return headrace::submit(event, after, count);
}

hr_event *hr_host_task(void (*run)(void *), void *data, hr_event *const *after, size_t count) {
  return headrace::submit(headrace::host_work(hr_event::kHostTask, run, data), after, count);
}

hr_event *hr_host_action(void (*run)(void *), void *data, hr_event *const *after, size_t count) {
  return headrace::submit(headrace::host_work(hr_event::kHostAction, run, data), after, count);
}

hr_event *hr_user_event(void) { return headrace::submit(new hr_event(hr_event::kUser), nullptr, 0); }

void hr_event_complete(hr_event *event) {
  headrace::Lock lock;
  if (event->status == HR_COMPLETE) return;
  headrace::complete(*event);
  headrace::start_ready_events();
}

void hr_event_wait(hr_event *event, const char *file, int line) {
  headrace::Lock lock;
  if (event->status != HR_COMPLETE) headrace::host().wait({event, event->subject, nullptr, {file, line}});
}

int hr_event_poll(hr_event *event) {
  headrace::Lock lock;
  if (event->status != HR_COMPLETE) headrace::host().poll({event, event->subject, nullptr, {}});
  return event->status;
}

void hr_event_settle(hr_event *event) {
  headrace::Lock lock;
  headrace::host().settle({event, event->subject, nullptr, {}});
}

int hr_event_status(hr_event *event) {
  headrace::Lock lock;
  return event->status;
}

uint64_t hr_event_time(hr_event *event, int status) {
  headrace::Lock lock;
  return event->times[status];
}

void hr_event_retain(hr_event *event) {
  headrace::Lock lock;
  ++event->references;
}

void hr_event_release(hr_event *event) {
  headrace::Lock lock;
  if (--event->references == 0) delete event;
}
