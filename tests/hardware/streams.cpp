// Loops and tasks that streams join. With the name of a component, only that one runs.
#include <HLS/hls.h>

#include <stdio.h>
#include <string.h>

const int BLOCK = 32, BLOCKS = 20, WORDS = BLOCK * BLOCKS;
static inline unsigned slow(unsigned x) { return x / (x >> 9 | 1); }

template <class In, class Out> void reverse_blocks(In &in, Out &out, int count) {
  for (int block = 0; block < count; block++) {
    unsigned words[BLOCK], sums[BLOCK], sum = block;
    for (int i = 0; i < BLOCK; i++) words[i] = in.read();
    for (int i = 0; i < BLOCK; i++) sums[i] = sum += words[BLOCK - 1 - i];
    for (int i = 0; i < BLOCK; i++) out.write(sums[i]);
  }
}

component void blocks(ihc::stream_in<unsigned> &in, ihc::stream_out<unsigned> &out, int count) {
  reverse_blocks(in, out, count);
}

// The middle of each block waits for the answer to the block before.
ihc::stream<unsigned, ihc::buffer<BLOCK>> questions, answers;
void answer(int count) { reverse_blocks(questions, answers, count); }

template <class Ask, class Hear> unsigned converse(Ask ask, Hear hear) {
  unsigned total = 1;
  for (int block = 0; block < BLOCKS; block++) {
    for (int i = 0; i < BLOCK / 2; i++) ask(block + i);
    for (int i = 0; i < (block ? BLOCK : 0); i++) total = 3 * total + hear();
    for (int i = 0; i < BLOCK / 2; i++) ask(total + i);
  }
  for (int i = 0; i < BLOCK; i++) total = 3 * total + hear();
  return total;
}

component unsigned dialogue() {
  ihc::launch<answer>(BLOCKS);
  unsigned total = converse([](unsigned x) { questions.write(x); }, [] { return answers.read(); });
  ihc::collect<answer>();
  return total;
}

// One way from the source to the sink is many cycles longer than the other.
ihc::stream<unsigned> to_divider, from_divider, direct;
void source() {
  for (unsigned i = 0; i < WORDS; i++) to_divider.write(i * 2654435761u), direct.write(i);
}
void divider() {
  for (int i = 0; i < WORDS; i++) from_divider.write(slow(to_divider.read()));
}
component unsigned diamond() {
  ihc::launch<source>();
  ihc::launch<divider>();
  unsigned total = 0;
  for (int i = 0; i < WORDS; i++) total += from_divider.read() ^ direct.read();
  ihc::collect<source>();
  ihc::collect<divider>();
  return total;
}

struct Native {
  unsigned words[WORDS];
  int written = 0, taken = 0;
  void write(unsigned x) { words[written++] = x; }
  unsigned read() { return words[taken++]; }
};

int main(int count, char **names) {
  auto is_wanted = [&](const char *name) { return count == 1 || !strcmp(names[1], name); };
  int faults = 0;
  if (is_wanted("blocks")) {
    ihc::stream_in<unsigned> in;
    ihc::stream_out<unsigned> out;
    Native given, wanted;
    for (unsigned i = 0; i < WORDS; i++) in.write(i * i), given.write(i * i);
    blocks(in, out, BLOCKS);
    reverse_blocks(given, wanted, BLOCKS);
    for (int i = 0; i < WORDS; i++) faults += out.read() != wanted.read();
  }
  if (is_wanted("dialogue")) {
    Native asked;
    unsigned sum = 0, heard = 0;
    auto hear = [&] {
      const unsigned block = heard / BLOCK, at = heard++ % BLOCK;
      return sum = (at ? sum : block) + asked.words[block * BLOCK + BLOCK - 1 - at];
    };
    faults += dialogue() != converse([&](unsigned x) { asked.write(x); }, hear);
  }
  if (is_wanted("diamond")) {
    unsigned total = 0;
    for (unsigned i = 0; i < WORDS; i++) total += slow(i * 2654435761u) ^ i;
    faults += diamond() != total;
  }
  puts(faults ? "FAILED" : "PASSED");
}
