// Finds the board that HEADRACE_BOARD names, or starts a simulation of one.
#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "link.hpp"

namespace headrace::board {
namespace {

constexpr double kPatience = 5, kPatienceWithSimulation = 60;  // seconds

double patience(double usual) {
  const char *text = std::getenv("HEADRACE_BOARD_TIMEOUT");
  if (!text || !*text) return usual;
  char *end;
  const unsigned long seconds = std::strtoul(text, &end, 10);
  if (*end || *text == '-' || !seconds)
    throw Fault{std::string("HEADRACE_BOARD_TIMEOUT must be a whole number of seconds, not '") + text + "'", ""};
  return seconds;
}

// Returns the line that `aocl simulate` prints. It ends when its input does, and so with this process.
std::string simulate(const Site &site, Blob bundle) {
  const Descriptor file(memfd_create("board", MFD_CLOEXEC));
  const std::string path = "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file.number);
  int input[2], output[2];
  if (::write(file.number, bundle.first, bundle.end - bundle.first) != bundle.end - bundle.first ||
      pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC))
    throw Fault{std::string("cannot start the simulated board: ") + std::strerror(errno), ""};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  const char *words[] = {site.python, "-P", "-m", "headrace", "aocl", "simulate", "-attached", path.c_str(), nullptr};
  pid_t child;
  const int error = posix_spawn(&child, site.python, &actions, nullptr, const_cast<char **>(words), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(input[0]), close(output[1]);

  const Descriptor answer(output[0]);
  std::string line;
  for (char letter; !error && TEMP_FAILURE_RETRY(::read(answer.number, &letter, 1)) == 1; line += letter)
    if (letter == '\n') return line;
  close(input[1]);
  if (!error) waitpid(child, nullptr, 0);
  throw Fault{std::string("the simulated board did not start") +
                  (error ? std::string(": ") + site.python + ": " + std::strerror(error) : ""),
              "run `aocl simulate` on the image, and set HEADRACE_BOARD to what it prints"};
}

// Only a device whose USB name is the board's is ever opened unasked.
std::string serial_device(const Site &site) {
  glob_t found = {};
  if (*site.usb_name) glob((std::string("/dev/serial/by-id/") + site.usb_name).c_str(), 0, nullptr, &found);
  const std::string path = found.gl_pathc ? found.gl_pathv[0] : "";
  globfree(&found);
  if (!path.empty()) return path;
  throw Fault{std::string("no ") + site.board + " board was found",
              "plug one in and name its link, as in HEADRACE_BOARD=/dev/ttyUSB0, or set HEADRACE_BOARD=simulated"};
}

}  // namespace

std::unique_ptr<Shell> open_board(const Site &site, const std::vector<std::string> &libraries, std::string choice,
                                  Blob bundle) {
  const bool is_simulated = choice == "simulated";
  const double seconds = patience(is_simulated ? kPatienceWithSimulation : kPatience);
  if (is_simulated) choice = simulate(site, bundle);
  if (!site.has_mmd) return open_litex(choice.empty() ? serial_device(site) : choice, seconds);
  if (choice.find('/') != std::string::npos) return open_mmd({choice}, "", site);
  return open_mmd(libraries, choice, site);
}

}  // namespace headrace::board
