// The work-item functions, and the entries that run a kernel's body.
#pragma once

#include "image.h"

namespace headrace::opencl {

// Every function that asks about its work-item gets an Item as a hidden first argument.
using namespace ndrange;

constexpr uint32_t kGlobalFence = 2;

template <Body *body>
void run_single(const void *arguments, Triple compute_id) {
  Item item;
  item.compute_id = compute_id;
  body(&item, arguments);
}

// `required` is zeros if the host chooses the size of a work-group.
template <Body *body, bool Barriers>
void run_range(const void *arguments, uint32_t offset, Triple required) {
  const Geometry &geometry = *reinterpret_cast<const Geometry *>(static_cast<const char *>(arguments) + offset);
#ifdef HEADRACE_EMULATION
  run_in_emulation<body>(first_item(geometry, required), arguments, Barriers);
#else
  run_in_hardware<body>(first_item(geometry, required), arguments);
#endif
}

namespace of_item {

inline uint32_t get_work_dim(const Item *item) { return item->dimensions; }
inline uint64_t get_global_size(const Item *item, uint32_t d) { return item->global_size.at(d, 1); }
inline uint64_t get_local_size(const Item *item, uint32_t d) { return item->local_size.at(d, 1); }
inline uint64_t get_num_groups(const Item *item, uint32_t d) { return item->num_groups.at(d, 1); }
inline uint64_t get_global_offset(const Item *item, uint32_t d) { return item->global_offset.at(d, 0); }
inline uint64_t get_global_id(const Item *item, uint32_t d) { return item->global_id.at(d, 0); }
inline uint64_t get_local_id(const Item *item, uint32_t d) { return item->local_id.at(d, 0); }
inline uint64_t get_group_id(const Item *item, uint32_t d) { return item->group_id.at(d, 0); }
inline uint32_t get_compute_id(const Item *item, uint32_t d) { return item->compute_id.at(d, 0); }

inline void barrier(const Item *item, [[maybe_unused]] uint32_t flags) {
#ifndef HEADRACE_EMULATION
  if (flags & kGlobalFence) hr_fence();
#endif
  if (!item->alone) hr_suspend_work_item(item->fiber);
}

}  // namespace of_item
}  // namespace headrace::opencl
