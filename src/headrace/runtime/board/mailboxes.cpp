#include "mailboxes.hpp"

#include <algorithm>

#include "print.hpp"

namespace headrace::board {

Mailboxes::Mailboxes(const Design &design, Host &host, Shell &shell) : host_(host), shell_(shell) {
  for (const MailboxTable &table : design.mailboxes) boxes_.push_back({table});
}

void Mailboxes::ask_levels() {
  for (Box &box : boxes_) shell_.get(box.table.level_register, box.level);
}

bool Mailboxes::can_feed() {
  return std::any_of(boxes_.begin(), boxes_.end(), [&](const Box &box) {
    return box.table.is_input && box.level < box.table.depth && queue(box) && queue(box)->size();
  });
}

bool Mailboxes::feed() {
  bool passed = false;
  for (Box &box : boxes_) {
    HostPipe *words = box.table.is_input ? queue(box) : nullptr;
    for (Bytes word(box.stride()); words && words->size() && box.level < box.table.depth; box.level++) {
      std::copy_n(words->front(), box.table.word_bytes, word.begin());
      shell_.write(Space::kRegisters, box.table.data_register, word.data(), word.size());
      shell_.set(box.table.level_register, 1);
      words->pop();
      passed = true;
    }
  }
  return passed;
}

bool Mailboxes::drain() {
  bool passed = false;
  for (Box &box : boxes_) {
    const bool prints = box.table.formats.size();
    if (box.table.is_input || !box.level || !(prints || queue(box))) continue;
    Bytes words(std::min(box.level, box.table.depth) * box.stride());
    for (size_t at = 0; at < words.size(); at += box.stride()) {
      shell_.read(Space::kRegisters, box.table.data_register, &words[at], box.stride());
      shell_.set(box.table.level_register, 1);
    }
    shell_.flush();
    for (auto word = words.begin(); prints && word != words.end(); word += box.stride())
      print(box.table.formats, Bytes(word, word + box.table.word_bytes));
    if (!prints) box.held.insert(box.held.end(), words.begin(), words.end());
    box.level = 0;
    passed = true;
  }
  return passed;
}

bool Mailboxes::holds_words() const {
  return std::any_of(boxes_.begin(), boxes_.end(), [](const Box &box) { return !box.held.empty(); });
}

void Mailboxes::release() {
  for (Box &box : boxes_) {
    for (size_t at = 0; at < box.held.size(); at += box.stride()) queue(box)->push(&box.held[at], box.table.word_bytes);
    box.held.clear();
  }
}

}  // namespace headrace::board
