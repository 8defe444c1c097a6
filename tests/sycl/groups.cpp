// Work-groups: barriers, local memory and stated sizes, for both the emulator and the simulator.
#include "check.hpp"

using namespace sycl;

// A barrier in a loop, reached through a function, in a work-group whose size the host chooses.
static int sum_of_group(nd_item<1> it, local_accessor<int> partial, int own) {
  const size_t self = it.get_local_id(0);
  partial[self] = own;
  for (size_t step = it.get_local_range(0) / 2; step; step /= 2) {
    group_barrier(it.get_group());
    if (self < step) partial[self] += partial[self + step];
  }
  it.barrier();
  return partial[0];
}

static ext::oneapi::experimental::device_global<int> groups_summed;

static void sums(queue &q) {
  int *values = malloc_shared<int>(32, q);
  const auto sum = [&](nd_range<1> space) {
    std::iota(values, values + 32, 0);
    q.submit([&](handler &h) {
       local_accessor<int> partial(space.get_local_range(), h);
       h.parallel_for<class Sums>(space, [=](nd_item<1> it) {
         const int own = values[it.get_global_id()];
         values[it.get_global_id()] = sum_of_group(it, partial, own) - own;
         if (it.get_global_id(0) == 0) groups_summed += it.get_group_range(0);
       });
     }).wait();
  };
  for (int size : {8, 1, 32}) {
    sum(nd_range<1>(32, size));
    for (int i = 0; i < 32; ++i) CHECK(values[i] == i / size * size * size + size * (size - 1) / 2 - i);
  }
  sum(nd_range<1>(0, 4));
  int count = 0;
  q.copy(groups_summed, &count).wait();
  CHECK(count == 4 + 32 + 1 && values[31] == 31);
  CHECK(throws(errc::nd_range, [&] { sum(nd_range<1>(2048, 2048)); }));
  CHECK(throws(errc::memory_allocation, [&] { sum(nd_range<1>(8192, 8192)); }));
}

// Two local memories, two dimensions of unequal size, and two work-items at a time.
static void tiles(queue &q) {
  int *out = malloc_shared<int>(4 * 12, q);
  const auto mirror = [&](range<2> size) {
    q.submit([&](handler &h) {
       local_accessor<short, 2> rows(size, h);
       accessor<char, 1, access::mode::read_write, access::target::local> columns(size.size(), h);
       h.parallel_for<class Tiles>(
            nd_range(range(4, 12), size),
            [=](nd_item<2> it) [[sycl::reqd_work_group_size(2, 4), intel::num_simd_work_items(2)]] {
              rows[it.get_local_id()] = it.get_global_id(0);
              columns.get_pointer()[it.get_local_linear_id()] = it.get_global_id(1);
              it.barrier(access::fence_space::local_space);
              out[it.get_global_linear_id()] = 1000 * it.get_group_linear_id() + columns[7 - it.get_local_linear_id()] +
                                               100 * rows[1 - it.get_local_id(0)][it.get_local_id(1)];
            });
     }).wait();
  };
  mirror(range(2, 4));
  for (int y = 0; y < 4; ++y)
    for (int x = 0; x < 12; ++x) CHECK(out[12 * y + x] == 1000 * (y / 2 * 3 + x / 4) + 100 * (y ^ 1) + (x ^ 3));
  CHECK(throws(errc::nd_range, [&] { mirror(range(4, 2)); }));
}

static void local_atomics(queue &q) {
  int *out = malloc_shared<int>(3, q);
  q.submit([&](handler &h) {
     local_accessor<int> total(1, h);
     h.parallel_for<class Count>(nd_range<1>(15, 5), [=](nd_item<1> it) [[intel::max_work_group_size(1, 1, 8)]] {
       if (it.get_group().leader()) total[0] = 0;
       it.barrier();
       atomic_ref<int, memory_order::relaxed, memory_scope::work_group>(total[0]) += it.get_global_id(0);
       it.barrier();
       if (it.get_local_id(0) == 2) out[it.get_group(0)] = total[0];
     });
   }).wait();
  CHECK(out[0] == 10 && out[1] == 35 && out[2] == 60);
}

int main(int, char **argv) { return run_part(argv[1], {PART(sums), PART(tiles), PART(local_atomics)}); }
