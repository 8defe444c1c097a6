// Every kernel takes 512 words and gives up to 512. launches.py has their sizes and what they must give.
#define KERNEL(name) __kernel void name(__global const uint *restrict in, __global uint *restrict out)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define SIZE(n) __attribute__((reqd_work_group_size(n, 1, 1)))

uint place(int d) { return get_global_id(d) - get_global_offset(d); }

KERNEL(ids) {
  uint code = get_work_dim();
#pragma unroll
  for (int d = 0; d < 3; d++) code = code << 9 | get_global_id(d) << 4 | get_group_id(d) << 2 | get_local_id(d);
  out[(place(2) * get_global_size(1) + place(1)) * get_global_size(0) + place(0)] = code;
}

// Three phases overlap, and a loaded value skips one of them.
KERNEL(overlap) {
  __local uint first[64], second[64];
  const uint id = get_local_id(0), size = get_local_size(0), own = in[get_global_id(0)];
  first[id] = own;
  SYNC;
  second[size - 1 - id] = first[id ? id - 1 : 0] + get_group_id(0);
  SYNC;
  out[get_global_id(0)] = second[id] ^ own;
}

__kernel void scan(__global const uint *restrict in, __global uint *restrict out, __local uint *sums) {
  const uint id = get_local_id(0);
  uint sum = sums[id] = in[get_global_id(0)];
  for (uint step = 1; step < get_local_size(0); step *= 2) {
    SYNC;
    if (id >= step) sum += sums[id - step];
    SYNC;
    sums[id] = sum;
  }
  out[get_global_id(0)] = sum;
}

// Whether and how often a group meets its barriers comes from memory.
SIZE(8) KERNEL(rotations) {
  __local uint ring[8], turns;
  const uint id = get_local_id(0);
  uint value = in[get_global_id(0)], seen[4] = {0};
  if (id == 0) turns = value % 5;
  SYNC;
  if (get_group_id(0) != 1) {
    for (uint turn = 0; turn < turns; turn++) {
      ring[id] = value;
      SYNC;
      value = ring[(id + 1) % 8];
      seen[value % 4] += value;
      SYNC;
    }
  }
  out[get_global_id(0)] = value + seen[id % 4];
}

// A barrier between two branches on one condition must stay one barrier.
SIZE(8) KERNEL(between) {
  __local uint cells[8];
  const uint id = get_local_id(0);
  const bool odd = in[get_global_id(0)] & 1;
  cells[id] = 1;
  if (odd) out[256 + get_global_id(0)] = cells[id] = in[id];
  SYNC;
  if (odd) out[get_global_id(0)] = cells[7 - id];
}

SIZE(16) __attribute__((num_simd_work_items(4))) KERNEL(lanes) {
  __local uint tile[16];
  const uint id = get_local_id(0);
  tile[id] = in[get_global_id(0)];
  SYNC;
  uint value = tile[15 - id] % 64, steps = 0;
  while (value > 1) {
    value = value & 1 ? value - 1 : value / 2;
    steps++;
  }
  out[get_global_id(0)] = steps;
}

SIZE(16) __attribute__((num_simd_work_items(8))) KERNEL(wide) {
  const int id = get_global_id(0);
  if (id < 509) out[id] = in[id] + 1;
}

// Work-items take turns with one private array, and with one counter.
KERNEL(tallies) {
  uint counts[64];
  const uint value = in[get_global_id(0)];
  counts[value % 64] = value;
  counts[value / 64 % 64] = 7;
  out[get_global_id(0)] = counts[value % 64];
  if (value % 8 == 0) atomic_inc(&out[511]);
}

SIZE(8) KERNEL(copies) {
  __local uint tile[20];
  event_t copied = async_work_group_strided_copy(tile, in + get_group_id(0), 20, 3, 0);
  wait_group_events(1, &copied);
  out[get_global_id(0)] = tile[19 - get_local_id(0)];
}

// The iterations of a loop with barriers overlap. in[0] is read before the loop, and `rounds` may be 0.
__attribute__((reqd_work_group_size(4, 4, 1)))
__kernel void product(__global const uint *restrict in, __global uint *restrict out, int rounds) {
  __local uint left[4][4], right[4][4];
  const int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  const uint bias = in[column];
  uint sum = row;
  for (int round = 0, start = get_group_id(1) * 64; round < rounds; round++, start += 4) {
    left[y][x] = in[start + y * 16 + x];
    right[y][x] = in[256 + (4 * round + y) * 16 + column];
    SYNC;
#pragma unroll
    for (int k = 0; k < 4; k++) sum += left[y][k] ^ right[k][x];
    sum += bias;
    SYNC;
  }
  out[row * 16 + column] = sum;
}

// Each iteration leaves most of the array as it was, so it cannot have a fresh copy.
SIZE(4) KERNEL(gradual) {
  __local uint cells[4];
  const uint id = get_local_id(0);
  uint sum = 0;
  for (uint round = 0; round < get_num_groups(0); round++) {
    if (round == 0 || round == id) cells[id] = in[round];
    SYNC;
    sum += cells[3 - id];
    SYNC;
  }
  out[get_global_id(0)] = sum;
}

// All three phases write the array, and the loop's trips depend on the group.
SIZE(32) KERNEL(tree) {
  __local uint sums[32];
  const uint id = get_local_id(0);
  for (uint word = id; word < 32; word += 32) sums[word] = in[get_group_id(0) * 32 + word];
  SYNC;
  for (uint step = 2 << get_group_id(0) % 2; step > 1; step /= 2) {
    if (id < step) sums[id] += sums[id + step];
    SYNC;
  }
  atomic_add(&sums[id % 2], id);
  SYNC;
  out[get_global_id(0)] = sums[id];
}

__attribute__((num_compute_units(3))) KERNEL(units) {
  const uint id = get_global_id(1) * get_global_size(0) + get_global_id(0);
  out[id] = in[id] + get_group_id(0);
}
