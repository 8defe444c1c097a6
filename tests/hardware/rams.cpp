// RAMs whose shape the compiler chooses, behind agent ports, against the same code run natively.
#include <HLS/hls.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ON_CHIP(count) hls_avalon_agent_memory_argument((count) * sizeof(Word)) Word *
typedef unsigned Word;
struct Point {
  Word x, y, z;
};
struct Arrays {
  Word keys[64], seen[8], lines[70], wings[32], grid[108], triples[15];
  Point points[10];
};

static inline void work(Word *keys, Word *seen, Word *lines, Word *wings, Word *grid, Word *triples, Point *points) {
  // Two write ports, with stores and loads that keep meeting.
  for (int i = 0; i < 64; i++) {
    const Word key = keys[i], old = seen[key >> 6 & 7];
    seen[key & 7] = key;
    seen[key >> 3 & 7] = i;
    keys[i] = old;
  }
  // Rows, and banks, of which the component never touches some.
  for (int x = 0; x < 20; x++) lines[x] = lines[20 + x], lines[20 + x] = x;
  for (int i = 0; i < 16; i++) keys[4 * i] += keys[4 * i + 1], keys[4 * i + 1] = i;
  for (int span = 1; span < 32; span *= 2)
    for (int pair = 0; pair < 16; pair++) {
      const int low = (pair & -span) * 2 + (pair & (span - 1));
      const Word a = wings[low], b = wings[low + span];
      wings[low] = a + b, wings[low + span] = a - b;
    }
  // Columns, of an even number and of an odd one.
  for (int row = 0; row < 18; row++) grid[6 * row] += grid[6 * row + 4], grid[6 * row + 1] = row, grid[6 * row + 3] = ~row;
  for (int i = 0; i < 5; i++) triples[3 * i] = i, triples[3 * i + 1] += 7, triples[3 * i + 2] = ~i;
  for (int i = 0; i < 10; i++) points[i].x += points[i].z, points[i].y = i;
}

component void shaped(ON_CHIP(64) keys, ON_CHIP(8) seen, ON_CHIP(70) lines, ON_CHIP(32) wings,
                      ON_CHIP(108) grid, ON_CHIP(15) triples,
                      hls_avalon_agent_memory_argument(10 * sizeof(Point)) Point *points) {
  work(keys, seen, lines, wings, grid, triples, points);
}

int main() {
  Arrays native, hardware;
  for (int round = 0; round < 3; round++) {
    for (unsigned i = 0; i < sizeof native; i++) reinterpret_cast<char *>(&native)[i] = rand();
    hardware = native;
    work(native.keys, native.seen, native.lines, native.wings, native.grid, native.triples, native.points);
    shaped(hardware.keys, hardware.seen, hardware.lines, hardware.wings, hardware.grid, hardware.triples,
           hardware.points);
    puts(memcmp(&native, &hardware, sizeof native) ? "differs" : "same");
  }
}
