#include "link.hpp"

#include <fcntl.h>
#include <linux/serial.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <random>

#include "checksum.hpp"

namespace headrace::board {
namespace {

constexpr uint8_t kEnd = 0xC0, kEscape = 0xDB, kEscapedEnd = 0xDC, kEscapedEscape = 0xDD;
constexpr size_t kLongestFrame = 2048;
constexpr const char *kUdpPort = "1234";

bool starts_with(const std::string &text, const char *prefix) { return text.rfind(prefix, 0) == 0; }

[[noreturn]] void cannot_open(const std::string &name, int file, const std::string &reason) {
  if (file >= 0) close(file);
  throw Fault{"cannot open the link to the board, " + name + ": " + reason,
              "HEADRACE_BOARD takes a serial device, udp:ADDRESS, tcp:ADDRESS:PORT or `simulated`"};
}

int open_serial(const std::string &path) {
  const int file = open(path.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  termios settings;
  if (file < 0) cannot_open(path, file, std::strerror(errno));
  if (tcgetattr(file, &settings)) cannot_open(path, file, "it is not a serial device");
  if (flock(file, LOCK_EX | LOCK_NB)) cannot_open(path, file, "another host is using it");
  cfmakeraw(&settings);
  settings.c_cflag = (settings.c_cflag | CLOCAL | CREAD) & ~(CRTSCTS | CSTOPB);
  settings.c_iflag &= ~IXOFF;
  if (cfsetspeed(&settings, B3000000) || tcsetattr(file, TCSANOW, &settings))
    cannot_open(path, file, "it does not take 3,000,000 baud");
  tcflush(file, TCIOFLUSH);
  // USB adapters otherwise keep each reply for 16 ms.
  if (serial_struct line; !ioctl(file, TIOCGSERIAL, &line)) {
    line.flags |= ASYNC_LOW_LATENCY;
    ioctl(file, TIOCSSERIAL, &line);
  }
  return file;
}

// A connection that is refused shows at the first exchange.
int open_socket(const std::string &name, bool has_datagrams) {
  const std::string place = name.substr(name.find(':') + 1);
  const size_t colon = place.rfind(':');
  if (colon == std::string::npos && !has_datagrams) cannot_open(name, -1, "it has no port");
  const std::string port = colon == std::string::npos ? kUdpPort : place.substr(colon + 1);
  addrinfo wanted = {}, *found;
  wanted.ai_family = AF_INET;
  wanted.ai_socktype = has_datagrams ? SOCK_DGRAM : SOCK_STREAM;
  if (const int error = getaddrinfo(place.substr(0, colon).c_str(), port.c_str(), &wanted, &found))
    cannot_open(name, -1, gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo *)> owner(found, freeaddrinfo);
  const int file = socket(AF_INET, wanted.ai_socktype | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), yes = 1;
  if (file < 0 || (connect(file, found->ai_addr, found->ai_addrlen) && errno != EINPROGRESS))
    cannot_open(name, file, std::strerror(errno));
  if (!has_datagrams) setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  return file;
}

Bytes delimited(const uint8_t *first, const uint8_t *end) {
  Bytes line{kEnd};
  for (; first != end; first++) {
    if (*first == kEnd || *first == kEscape) line.push_back(kEscape);
    line.push_back(*first == kEnd ? kEscapedEnd : *first == kEscape ? kEscapedEscape : *first);
  }
  line.push_back(kEnd);
  return line;
}

}  // namespace

double now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

// The linker sends the usual sleeps to the runtime, which would run the devices.
void pause_for(double seconds) {
  timespec left = {static_cast<time_t>(seconds), static_cast<long>(1e9 * (seconds - static_cast<time_t>(seconds)))};
  while (clock_nanosleep(CLOCK_MONOTONIC, 0, &left, &left) == EINTR) continue;
}

Descriptor::~Descriptor() { close(number); }

Link::Link(const std::string &name, double patience)
    : name_(name),
      patience_(patience),
      has_datagrams_(starts_with(name, "udp:")),
      is_socket_(has_datagrams_ || starts_with(name, "tcp:")),
      file_(is_socket_ ? open_socket(name, has_datagrams_) : open_serial(name)),
      number_(std::random_device()()) {
  exchange({}, 0);
}

Words Link::exchange(const Words &request, size_t reply_words) {
  Words frame{++number_};
  frame.insert(frame.end(), request.begin(), request.end());
  frame.push_back(crc32(frame.data(), 4 * frame.size()));

  const double deadline = now() + patience_;
  bool was_garbled = false;
  // A slow board is not flooded, since each repeat waits longer than the last.
  for (double wait = patience_ / 32; now() < deadline; wait *= 1.25) {
    send(frame, deadline);
    const double repeat_at = std::min(deadline, now() + wait);
    for (Bytes bytes; receive(bytes, repeat_at);) {
      Words reply(bytes.size() / 4);
      std::memcpy(reply.data(), bytes.data(), 4 * reply.size());
      const bool is_whole =
          bytes.size() % 4 == 0 && reply.size() >= 2 && reply.back() == crc32(reply.data(), bytes.size() - 4);
      if (is_whole && reply[0] == ~number_ && reply.size() == reply_words + 2) return {&reply[1], &reply.back()};
      was_garbled |= !is_whole;
    }
  }
  char seconds[32];
  std::snprintf(seconds, sizeof seconds, "%g s", patience_);
  if (was_garbled) throw broken(std::string("gave only garbled replies for ") + seconds);
  throw Fault{"the board on " + name_ + " gave no reply for " + seconds,
              "check its cable and its power, and load a design with `aocl program`"};
}

void Link::send(const Words &frame, double deadline) {
  const auto *first = reinterpret_cast<const uint8_t *>(frame.data()), *end = first + 4 * frame.size();
  const Bytes line = has_datagrams_ ? Bytes(first, end) : delimited(first, end);
  for (size_t sent = 0; sent < line.size() && await(POLLOUT, deadline);) {
    const ssize_t count = is_socket_ ? ::send(file_.number, &line[sent], line.size() - sent, MSG_NOSIGNAL)
                                     : ::write(file_.number, &line[sent], line.size() - sent);
    if (count < 0 && errno != EAGAIN && errno != EINTR) throw broken(std::string("failed: ") + std::strerror(errno));
    sent += std::max<ssize_t>(count, 0);
  }
}

bool Link::receive(Bytes &frame, double deadline) {
  while (arrived_.size() == 1) {
    if (!await(POLLIN, deadline)) return false;
    uint8_t bytes[kLongestFrame];
    const ssize_t count = ::read(file_.number, bytes, sizeof bytes);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count < 0) throw broken(std::string("failed: ") + std::strerror(errno));
    if (has_datagrams_) arrived_.emplace_front(bytes, bytes + count);
    else if (!count) throw broken("was closed");
    for (const uint8_t *byte = bytes; !has_datagrams_ && byte != bytes + count; was_escape_ = *byte++ == kEscape) {
      Bytes &open = arrived_.back();
      if (*byte != kEnd && *byte != kEscape)
        open.push_back(!was_escape_ ? *byte : *byte == kEscapedEnd ? kEnd : kEscape);
      if (*byte == kEnd ? !open.empty() : open.size() == kLongestFrame) arrived_.emplace_back();
    }
  }
  frame = std::move(arrived_.front());
  arrived_.pop_front();
  return true;
}

bool Link::await(short events, double deadline) {
  pollfd wanted = {file_.number, events, 0};
  for (double left; (left = deadline - now()) > 0;)
    if (poll(&wanted, 1, std::min(1000 * left + 1, 1000.0)) > 0) return true;
  return false;
}

Fault Link::broken(const std::string &reason) const {
  return {"the link to the board, " + name_ + ", " + reason, "check its cable, then try `aocl diagnose`"};
}

}  // namespace headrace::board
