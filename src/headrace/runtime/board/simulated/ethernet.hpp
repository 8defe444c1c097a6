// Stands for the network between a UDP socket and the board's PHY: it wraps datagrams as frames, and answers ARP.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <deque>
#include <vector>

#include "Vsystem.h"

class Ethernet {
 public:
  explicit Ethernet(int file) : file_(file) {}

  void cycle(Vsystem &top) {
    top.eth_sink_valid = !input_.empty() && input_.front() != kGap;
    if (!input_.empty()) top.eth_sink_data = input_.front(), input_.pop_front();
    if (top.eth_source_valid) frame_.push_back(top.eth_source_data);
    if (top.eth_source_valid || frame_.empty()) return;
    if (frame_.size() >= kHeaderBytes) take_frame();
    frame_.clear();
  }

  bool exchange(bool is_readable) {
    uint8_t bytes[1472];
    socklen_t size = sizeof peer_;
    const ssize_t count =
        is_readable ? recvfrom(file_, bytes, sizeof bytes, 0, reinterpret_cast<sockaddr *>(&peer_), &size) : 0;
    if (count <= 0) return !input_.empty();
    Bytes ip = join({pair(0x4500), pair(28 + count), pair(0), pair(0x4000), pair(0x4011), pair(0), kHostIp, kBoardIp});
    uint32_t sum = 0;
    for (size_t at = 0; at < ip.size(); at += 2) sum += number(ip, at);
    const Bytes check = pair(~(sum + (sum >> 16)));
    ip[10] = check[0], ip[11] = check[1];
    send(kIp,
         join({ip, pair(ntohs(peer_.sin_port)), pair(kPort), pair(8 + count), pair(0), Bytes(bytes, bytes + count)}));
    return true;
  }

 private:
  using Bytes = std::vector<uint8_t>;
  static constexpr int kGap = -1;
  static constexpr unsigned kIp = 0x800, kArp = 0x806, kPort = 1234, kHeaderBytes = 42, kShortestFrame = 60,
                            kGapCycles = 20;
  static inline const Bytes kBoardMac{0x10, 0xE2, 0xD5, 0, 0, 0}, kHostMac{2, 0, 0, 0, 0, 1};
  static inline const Bytes kBoardIp{192, 168, 1, 50}, kHostIp{192, 168, 1, 100};

  static Bytes pair(unsigned value) { return {uint8_t(value >> 8), uint8_t(value)}; }
  static unsigned number(const Bytes &bytes, size_t at) { return bytes[at] << 8 | bytes[at + 1]; }
  static Bytes join(std::initializer_list<Bytes> parts) {
    Bytes all;
    for (const Bytes &part : parts) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  void send(unsigned type, const Bytes &payload) {
    Bytes frame = join({kBoardMac, kHostMac, pair(type), payload});
    frame.resize(std::max<size_t>(frame.size(), kShortestFrame));
    input_.insert(input_.end(), frame.begin(), frame.end());
    input_.insert(input_.end(), kGapCycles, kGap);
  }

  void take_frame() {
    if (number(frame_, 12) == kArp)
      return send(kArp, join({pair(1), pair(kIp), pair(0x0604), pair(2), kHostMac, kHostIp, kBoardMac, kBoardIp}));
    const size_t count = std::min<size_t>(number(frame_, 38) - 8, frame_.size() - kHeaderBytes);
    if (number(frame_, 36) == ntohs(peer_.sin_port))
      sendto(file_, &frame_[kHeaderBytes], count, 0, reinterpret_cast<sockaddr *>(&peer_), sizeof peer_);
  }

  const int file_;
  sockaddr_in peer_ = {};
  std::deque<int> input_;
  Bytes frame_;
};
