// Work-groups in emulation, and what each kernel's hardware allows of them.
#include <map>
#include <vector>

#include "fiber.hpp"
#include "headrace/ndrange.h"
#include "headrace/runtime.h"
#include "lock.hpp"

namespace headrace {
using WorkGroupLimits = std::map<hr_entry, hr_work_groups>;
}

void hr_register_work_groups(hr_entry entry, const hr_work_groups *limits) {
  headrace::Lock lock;
  headrace::lasting<headrace::WorkGroupLimits>()[entry] = *limits;
}

hr_work_groups hr_work_groups_of(hr_entry entry) {
  headrace::Lock lock;
  return headrace::lasting<headrace::WorkGroupLimits>()[entry];
}

void hr_run_work_group(void (*item)(void *, uint32_t, void *), void *data, uint32_t count) {
  struct WorkItem {
    void (*run)(void *, uint32_t, void *);
    void *data;
    uint32_t index;
    headrace::Fiber *fiber;
  };
  const auto body = [](void *self) {
    const WorkItem &item = *static_cast<WorkItem *>(self);
    item.run(item.data, item.index, item.fiber);
  };
  std::vector<WorkItem> items(count);
  for (uint32_t index = 0; index < count; ++index)
    items[index] = {item, data, index, headrace::Fiber::start(body, &items[index])};
  while (count) {
    for (WorkItem &each : items) {
      if (!each.fiber || !each.fiber->resume()) continue;
      each.fiber = nullptr;
      --count;
    }
  }
}

void hr_suspend_work_item(void *fiber) { static_cast<headrace::Fiber *>(fiber)->suspend(); }
