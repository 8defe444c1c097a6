// Queues and events. A command is submitted to the runtime at once, after the events that it waits for.
#include <algorithm>
#include <cstdio>
#include <memory>
#include <thread>

#include "objects.hpp"

namespace headrace::opencl {
namespace {

using Events = std::vector<Ref<_cl_event>>;

hr_event *after(const std::vector<hr_event *> &events, std::function<void()> action) {
  const auto run = [](void *data) {
    (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()> *>(data)))();
  };
  return hr_host_action(run, new std::function<void()>(std::move(action)), events.data(), events.size());
}

bool is_complete(cl_event event) { return hr_event_status(event->last) == HR_COMPLETE; }

cl_int error_of(cl_event event) { return hr_device_fault() ? kDeviceLost : event->error; }

bool any_failed(const Events &events) {
  return std::any_of(events.begin(), events.end(), [](cl_event event) { return event->error < 0; });
}

void wait_for(const Events &events) {
  for (cl_event event : events) hr_event_wait(event->last, nullptr, 0);
  if (!hr_device_fault()) drain_channels();
  std::fflush(stdout);
  require(!hr_device_fault(), kDeviceLost);
}

Events pending_in(cl_command_queue queue) {
  Events events = queue->unordered;
  if (queue->barrier) events.push_back(queue->barrier);
  return events;
}

Events listed_events(const Command &command) {
  require(!command.wait_list == !command.wait_count, CL_INVALID_EVENT_WAIT_LIST);
  Events events;
  for (cl_uint index = 0; index < command.wait_count; ++index) {
    require(_cl_event::living().count(command.wait_list[index]), CL_INVALID_EVENT_WAIT_LIST);
    require(command.wait_list[index]->context == command.queue->context, CL_INVALID_CONTEXT);
    events.push_back(command.wait_list[index]);
  }
  return events;
}

// The runtime cannot take work back, so what may have to be abandoned is submitted only once that is known.
void submit_unless_failed(Ref<_cl_event> event, const Events &earlier, const std::vector<hr_event *> &events,
                          const Command::Submit &submit) {
  event->last = hr_user_event();
  hr_event_release(after(events, [event, earlier, submit] {
    if (any_failed(earlier)) {
      event->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
      return hr_event_complete(event->last);
    }
    const auto [first, last] = submit({});
    event->first = first;
    hr_event_release(after({last}, [event] { hr_event_complete(event->last); }));
    hr_event_release(last);
  }));
}

cl_int status_of(cl_event event) {
  if (hr_event_poll(event->last) == HR_COMPLETE) return error_of(event);
  return event->first && hr_event_status(event->first) != HR_QUEUED ? CL_RUNNING : CL_SUBMITTED;
}

}  // namespace

void Command::enqueue(cl_command_type type, Submit submit, bool blocking) const {
  valid(queue);
  require(!hr_device_fault(), kDeviceLost);
  Events earlier = listed_events(*this);
  const bool in_order = !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const bool joins = (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER) && !wait_count;
  if (joins) earlier = queue->unordered;
  if (queue->barrier && !is_complete(queue->barrier)) earlier.push_back(queue->barrier);

  const Ref<_cl_event> made =
      new _cl_event{{}, queue->context, queue, type, bool(queue->properties & CL_QUEUE_PROFILING_ENABLE)};
  std::vector<hr_event *> events;
  for (cl_event each : earlier) {
    events.push_back(each->last);
    made->fallible |= each->error < 0 || (each->fallible && !is_complete(each));
  }
  if (made->fallible) submit_unless_failed(made, earlier, events, submit);
  else std::tie(made->first, made->last) = submit(events);
  hr_event_release(after({made->last}, [submit] {}));

  Events &unordered = queue->unordered;
  unordered.erase(std::remove_if(unordered.begin(), unordered.end(), is_complete), unordered.end());
  if (in_order || type == CL_COMMAND_BARRIER) queue->barrier = made;
  else unordered.push_back(made);
  if (event) *event = made;
  else --made->references;
  if (blocking) wait_for({made});
  require(!blocking || !made->error, made->error);
}

void Command::act(cl_command_type type, std::function<void()> action, bool blocking) const {
  const auto submit = [action](const std::vector<hr_event *> &events) {
    hr_event *work = after(events, action);
    hr_event_retain(work);
    return std::pair(work, work);
  };
  enqueue(type, submit, blocking);
}

}  // namespace headrace::opencl

using namespace headrace::opencl;

_cl_event::~_cl_event() {
  if (first) hr_event_release(first);
  if (last) hr_event_release(last);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int *error) {
  return create(error, [&] {
    require(valid(context)->has(device), CL_INVALID_DEVICE);
    require(properties <= (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE), CL_INVALID_VALUE);
    return new _cl_command_queue{{}, context, device, properties, {}, {}};
  });
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *list, cl_int *error) {
  cl_command_queue_properties properties = 0;
  for (; list && *list; list += 2) properties |= *list == CL_QUEUE_PROPERTIES ? list[1] : CL_QUEUE_ON_DEVICE;
  return clCreateCommandQueue(context, device, properties, error);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room, void *value,
                             size_t *size) {
  return call([&] {
    const Answer answer{room, value, size};
    switch (valid(queue), name) {
      case CL_QUEUE_CONTEXT: return answer.as<cl_context>(queue->context);
      case CL_QUEUE_DEVICE: return answer.as<cl_device_id>(queue->device);
      case CL_QUEUE_REFERENCE_COUNT: return answer.as<cl_uint>(queue->references);
      case CL_QUEUE_PROPERTIES: return answer.as<cl_command_queue_properties>(queue->properties);
      default: throw Failure{CL_INVALID_VALUE};
    }
  });
}

cl_int clFlush(cl_command_queue queue) {
  return call([&] { valid(queue); });
}
cl_int clFinish(cl_command_queue queue) {
  return call([&] { wait_for(pending_in(valid(queue))); });
}

cl_int clWaitForEvents(cl_uint count, const cl_event *list) {
  return call([&] {
    require(count && list, CL_INVALID_VALUE);
    Events events;
    for (cl_uint index = 0; index < count; ++index) {
      events.push_back(valid(list[index]));
      require(list[index]->context == list[0]->context, CL_INVALID_CONTEXT);
    }
    wait_for(events);
    require(!any_failed(events), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  });
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size) {
  return call([&] {
    const Answer answer{room, value, size};
    switch (valid(event), name) {
      case CL_EVENT_COMMAND_QUEUE: return answer.as<cl_command_queue>(event->queue);
      case CL_EVENT_CONTEXT: return answer.as<cl_context>(event->context);
      case CL_EVENT_COMMAND_TYPE: return answer.as<cl_command_type>(event->type);
      case CL_EVENT_COMMAND_EXECUTION_STATUS: return answer.as<cl_int>(status_of(event));
      case CL_EVENT_REFERENCE_COUNT: return answer.as<cl_uint>(event->references);
      default: throw Failure{CL_INVALID_VALUE};
    }
  });
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value, size_t *size) {
  return call([&] {
    const Answer answer{room, value, size};
    require(valid(event)->profiled && is_complete(event) && event->first, CL_PROFILING_INFO_NOT_AVAILABLE);
    switch (name) {
      case CL_PROFILING_COMMAND_QUEUED:
      case CL_PROFILING_COMMAND_SUBMIT:
        return answer.as<cl_ulong>(
            std::min(hr_event_time(event->first, HR_QUEUED), hr_event_time(event->last, HR_QUEUED)));
      case CL_PROFILING_COMMAND_START: return answer.as<cl_ulong>(hr_event_time(event->first, HR_RUNNING));
      case CL_PROFILING_COMMAND_END:
      case CL_PROFILING_COMMAND_COMPLETE: return answer.as<cl_ulong>(hr_event_time(event->last, HR_COMPLETE));
      default: throw Failure{CL_INVALID_VALUE};
    }
  });
}

cl_int clGetProfileInfoIntelFPGA(cl_event event) {
  return call([&] { valid(event); });
}

cl_event clCreateUserEvent(cl_context context, cl_int *error) {
  return create(error, [&] {
    return new _cl_event{{},  valid(context), nullptr, CL_COMMAND_USER, false, nullptr, hr_user_event(), CL_SUCCESS,
                         true};
  });
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
  return call([&] {
    require(valid(event)->type == CL_COMMAND_USER, CL_INVALID_EVENT);
    require(status <= CL_COMPLETE, CL_INVALID_VALUE);
    require(!is_complete(event), CL_INVALID_OPERATION);
    event->error = status;
    hr_event_complete(event->last);
  });
}

// Kernels advance only while some thread waits for them, so each callback has a thread that does.
cl_int clSetEventCallback(cl_event event, cl_int status, void (*notify)(cl_event, cl_int, void *), void *data) {
  return call([&] {
    valid(event);
    require(notify && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
    ++event->references;
    std::thread([=] {
      if (status != CL_SUBMITTED) hr_event_wait(event->last, nullptr, 0);
      notify(event, status != CL_SUBMITTED && error_of(event) ? error_of(event) : status, data);
      clReleaseEvent(event);
    }).detach();
  });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *list, cl_event *event) {
  return call([&] { Command{queue, count, list, event}.act(CL_COMMAND_MARKER, [] {}); });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *list, cl_event *event) {
  return call([&] { Command{queue, count, list, event}.act(CL_COMMAND_BARRIER, [] {}); });
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event) {
  return event ? clEnqueueMarkerWithWaitList(queue, 0, nullptr, event) : CL_INVALID_VALUE;
}

cl_int clEnqueueBarrier(cl_command_queue queue) { return clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr); }

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *list) {
  return count && list ? clEnqueueBarrierWithWaitList(queue, count, list, nullptr) : CL_INVALID_VALUE;
}
