// Values that were never set are compared, copied and passed on, and never decide a result.
#include <HLS/hls.h>

template <int N> struct Cache {
  int tags[N], values[N];
  bool valid[N], dirty[N];

  Cache() { for (bool &each : valid) each = false; }

  int read(int at, const int *table) {
    int found;
    bool hit = false;
#pragma unroll
    for (int i = 0; i < N; i++)
      if (tags[i] == at && valid[i] && dirty[i]) found = values[i], hit = true;
    return hit ? found : table[at];
  }

  void write(int at, int value) {
#pragma unroll
    for (int i = 1; i < N; i++) {
      if (tags[i] == at) valid[i - 1] = false;
      else valid[i - 1] = valid[i];
      tags[i - 1] = tags[i], values[i - 1] = values[i], dirty[i - 1] = dirty[i];
    }
    tags[N - 1] = at, values[N - 1] = value, valid[N - 1] = dirty[N - 1] = true;
  }
};

component int count(int *table, int at, int times) {
  Cache<2> once, often;
  once.write(at, once.read(at, table) + 1);
  for (int i = 0; i < times; i++) often.write(i & 1, often.read(i & 1, table) + 1);
  int last;
  if (last == at) table[3] = 0;
  switch (last) {
    case 1: table[3] = 1;
  }
  return 100 * once.read(at, table) + often.read(0, table);
}

int main(int arguments, char **) {
  int table[4] = {5, 6, 7, 8};
  return count(table, arguments + 1, 10 * arguments) != 810;
}
