// JSON text, and the parts of a profile that a simulation and a board have in common.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

namespace headrace {

constexpr uint64_t kProfileVersion = 1;

struct Json {
  Json(uint64_t number) : text(std::to_string(number)) {}
  Json(const char *string) : text("\"") {
    for (const char *at = string; *at; at++) {
      char escape[8];
      std::snprintf(escape, sizeof escape, "\\u%04x", static_cast<unsigned char>(*at));
      bool is_plain = static_cast<unsigned char>(*at) >= ' ' && *at != '"' && *at != '\\';
      text += is_plain ? std::string(1, *at) : escape;
    }
    text += '"';
  }
  Json(const std::vector<Json> &items) : text("[") {
    for (const Json &item : items) text += (text.size() > 1 ? ",\n" : "\n") + item.text;
    text += ']';
  }

  static Json object(std::initializer_list<std::pair<const char *, Json>> members) {
    std::string text;
    for (const auto &[key, value] : members) text += (text.empty() ? "{" : ", ") + Json(key).text + ": " + value.text;
    return verbatim(text + "}");
  }
  // To two places, in integers, since the program's locale may not write a point.
  static Json mean(uint64_t sum, uint64_t count) {
    uint64_t hundredths = count ? (100 * sum + count / 2) / count : 0;
    return verbatim(std::to_string(hundredths / 100) + "." + std::to_string(100 + hundredths % 100).substr(1));
  }
  static Json verbatim(std::string text) {
    Json json("");
    json.text = std::move(text);
    return json;
  }

  std::string text;
};

template <class Table>
Json counter_profile(const Table &counter, uint64_t count) {
  return Json::object({{"process", counter.process}, {"kind", counter.kind}, {"file", counter.place.file},
                       {"line", counter.place.line}, {"subject", counter.subject}, {"loop", counter.loop},
                       {"offset", counter.offset}, {"count", count}});
}

inline std::string profile_of(uint64_t cycles, const std::vector<Json> &designs) {
  return Json::object({{"version", kProfileVersion}, {"cycles", cycles}, {"designs", designs}}).text + "\n";
}

inline bool save(const char *path, const std::string &text) {
  std::FILE *file = std::fopen(path, "w");
  if (!file) return false;
  bool written = std::fputs(text.c_str(), file) >= 0;
  return std::fclose(file) == 0 && written;
}

// Where HEADRACE_PROFILE says, if it does.
inline void save_profile(const std::string &text) {
  const char *path = std::getenv("HEADRACE_PROFILE");
  if (path && *path && !save(path, text)) {
    std::fprintf(stderr, "headrace: warning: cannot write the profile %s: %s\n", path, std::strerror(errno));
  }
}

}  // namespace headrace
