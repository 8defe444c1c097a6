// What a SYCL host does through a board. The argument names the part to run.
#include <sycl/ext/intel/fpga_extensions.hpp>
#include <sycl/sycl.hpp>

#define CHECK(condition) ((condition) ? void() : (void)(printf("line %d: %s\n", __LINE__, #condition), exit(2)))

using namespace sycl;
namespace oneapi = ext::oneapi::experimental;
namespace fpga = ext::intel::experimental;

struct Node {
  Node *next;
  int value;
};

using Asked = fpga::pipe<class AskedId, int>;
using Told = fpga::pipe<class ToldId, long>;
oneapi::device_global<int[3], decltype(oneapi::properties(oneapi::device_image_scope, oneapi::host_access_read_write))>
    tally;

oneapi::device_global<int[600], decltype(oneapi::properties(oneapi::device_image_scope, oneapi::host_access_none))>
    seen;

// Pointers mean the same on both sides, also those that a kernel stores. Stores come before the word that tells of
// them.
static void pointers_and_pipes(queue &q) {
  const int count = 300;  // more than a mailbox holds
  Node *list = nullptr, **found = malloc_shared<Node *>(1, q);
  for (int i = 0; i < 5; i++) list = new (malloc_shared<Node>(1, q)) Node{list, i};
  const int before[3] = {1, 2, 3};
  q.copy(before, tally).wait();
  event done = q.single_task<class Finder>([=] {
    for (int round = 0; round < count + 5; round++) {
      const int wanted = Asked::read();
      Node *node = list;
      while (node && node->value != wanted) node = node->next;
      *found = node;
      tally[round % 3] += 1 + seen[round]++;
      atomic_fence(memory_order::seq_cst, memory_scope::system);
      Told::write(long{wanted} << 33);
    }
  });
  for (int i = 0; i < count; i++) Asked::write(q, i);
  for (int i = 0; i < count; i++) CHECK(Told::read(q) == long{i} << 33);
  for (int i = 0; i < 5; i++) {
    list->value = 70 + i;
    Asked::write(q, i % 2 ? 70 + i : 1);
    Told::read(q);
    CHECK((*found)->value == (i % 2 ? 70 + i : 1));
  }
  done.wait();
  int after[3];
  q.copy(tally, after).wait();
  CHECK(after[0] == 103 && after[1] == 104 && after[2] == 104);
}

static void update(queue &q, buffer<int> &cells, int count, int step) {
  q.submit([&](handler &group) {
    accessor all(cells, group);
    group.single_task<class Updater>([=] {
      for (int i = 0; i < count; i++) all[(i + 1) * step % 4099] += all[i * step % 4099] + i;
    });
  });
}

// Reads follow writes closely, within a bank and across banks.
static void updates_in_place(queue &q) {
  std::vector<int> expected(4099, 1);
  alignas(1024) static int own[4099];
  std::fill_n(own, 4099, 1);
  {
    buffer<int> cells(own, 4099, {property::buffer::use_host_ptr()}), copy(expected.begin(), expected.end());
    for (const int step : {1, 1031, 0}) {
      update(q, cells, 40, step), update(q, copy, 40, step);
      for (int i = 0; i < 40; i++) expected[(i + 1) * step % 4099] += expected[i * step % 4099] + i;
    }
    const host_accessor result(copy, read_only);
    CHECK(std::equal(expected.begin(), expected.end(), result.begin()));
  }
  CHECK(std::equal(expected.begin(), expected.end(), own));
}

static void failure(queue &q, bool is_caught) {
  int cells[4099] = {};
  try {
    buffer<int> all(cells, 4099);
    update(q, all, 1, 1);
    if (is_caught) host_accessor result(all);
  } catch (const exception &error) {
    std::printf("caught: %s\n", error.what());
  }
}

int main(int, char **words) {
  queue q(ext::intel::fpga_selector_v);
  // Or a kernel that is given the end of one would get a copy of the other.
  const int *first = malloc_shared<int>(256, q), *next = malloc_shared<int>(256, q);
  CHECK(first + 256 != next);
  const std::string part = words[1];
  if (part == "works") updates_in_place(q), pointers_and_pipes(q);
  if (part != "works") failure(q, part == "catches");
  std::puts("done");
}
