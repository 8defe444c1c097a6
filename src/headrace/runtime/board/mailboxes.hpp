// Moves words between the host's pipes and their FIFOs on the board, and prints those of printf.
#pragma once

#include "device.hpp"
#include "shell.hpp"

namespace headrace::board {

class Mailboxes {
 public:
  Mailboxes(const Design &design, Host &host, Shell &shell);

  // Queues a read of each FIFO's level. The next two go by those, and return whether a word passed.
  void ask_levels();
  bool feed();
  bool drain();

  bool can_feed();
  // The host gets the words that were drained only here, so that it can first get the stores that preceded them.
  bool holds_words() const;
  void release();

 private:
  struct Box {
    const MailboxTable &table;
    uint32_t level = 0;
    Bytes held = {};  // words, each padded to `stride`

    size_t stride() const { return (table.word_bytes + 3) / 4 * 4; }
  };

  HostPipe *queue(const Box &box) { return *box.table.symbol ? host_.pipe(box.table.symbol) : nullptr; }

  Host &host_;
  Shell &shell_;
  std::vector<Box> boxes_;
};

}  // namespace headrace::board
