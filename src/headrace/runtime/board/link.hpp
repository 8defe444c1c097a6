// Requests and replies over a serial line, TCP or UDP. docs/boards.md defines the frames.
#pragma once

#include <deque>

#include "shell.hpp"

namespace headrace::board {

using Words = std::vector<uint32_t>;

// An open file, which is closed with its owner.
struct Descriptor {
  explicit Descriptor(int number) : number(number) {}
  Descriptor(const Descriptor &) = delete;
  ~Descriptor();

  const int number;
};

class Link {
 public:
  // Of a request's or a reply's body. With its number and its check, a frame fits one Ethernet packet.
  static constexpr size_t kMostWords = 360;

  Link(const std::string &name, double patience);

  // The board carries out the request exactly once, or this throws within `patience` seconds.
  Words exchange(const Words &request, size_t reply_words);

 private:
  // These give up at the deadline, which is in seconds of `now()`.
  void send(const Words &frame, double deadline);
  bool receive(Bytes &frame, double deadline);
  bool await(short events, double deadline);
  Fault broken(const std::string &reason) const;

  const std::string name_;
  const double patience_;
  const bool has_datagrams_, is_socket_;
  const Descriptor file_;
  uint32_t number_;
  std::deque<Bytes> arrived_{1};  // the last is not yet whole
  bool was_escape_ = false;
};

double now();
void pause_for(double seconds);

}  // namespace headrace::board
