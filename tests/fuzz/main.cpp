// libFuzzer's entry points. --parser=NAME chooses the harness.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <span>

#include "model/arch/text.hpp"
#include "tests/fuzz/harness.hpp"

namespace pmusim::fuzz {
namespace {

using Harness = void (*)(const std::string&);
Harness chosen = nullptr;

}  // namespace

std::filesystem::path as_file(std::string_view bytes) {
  static const std::string path = text::cat("/proc/self/fd/", memfd_create("input", 0));
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

bool may_reach_out(std::string_view json) {
  constexpr std::array<std::string_view, 4> signs{"\"/", "../", "\\/", "\\u002"};
  return std::any_of(signs.begin(), signs.end(),
                     [&](auto sign) { return json.find(sign) != std::string_view::npos; });
}

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::map<std::string, Harness> harnesses{
      {"scenario", scenario},     {"expression", expression}, {"event", event}, {"cpu", cpu},
      {"event-list", event_list}, {"stepper", stepper},       {"trace", trace}, {"elf", elf}};
  std::string choices;
  for (const auto& [name, harness] : harnesses) {
    const std::span words(*argv, static_cast<std::size_t>(*argc));
    if (std::count(words.begin(), words.end(), "--parser=" + name) != 0) chosen = harness;
    choices += ' ' + name;
  }
  if (chosen != nullptr) return 0;
  std::cerr << "give --parser=NAME, with one of:" << choices << '\n';
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  chosen({data, size});
  return 0;
}

}  // namespace pmusim::fuzz
