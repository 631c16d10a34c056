#include "tests/support/scenario_rig.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "model/arch/text.hpp"

namespace pmusim::test {

runner::Scenario compile_text(const std::string& text,
                              const std::vector<runner::Override>& overrides) {
  return runner::compile(runner::Document({"test.json", text}), overrides);
}

std::string Played::failures() const {
  std::string out;
  for (const runner::Failure& failure : result.failures)
    out += runner::failure_text(failure) + '\n';
  return out;
}

Played play(const std::string& text, const runner::RunOptions& options) {
  const runner::Scenario scenario = compile_text(text);
  runner::Run run(scenario, options);
  run.execute();
  return {runner::result_of(run), runner::json_text(run.state())};
}

std::string complaint(const std::string& text, const std::vector<runner::Override>& overrides) {
  try {
    compile_text(text, overrides);
  } catch (const runner::BadInput& error) {
    return text::cat(error.where().line, ':', error.where().column, ": ", error.what());
  }
  return "accepted";
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

std::filesystem::path in_tree(const std::string& path) {
  return std::filesystem::path(PMUSIM_SOURCE_DIR) / path;
}

Workshop::Workshop() {
  std::string pattern = std::filesystem::temp_directory_path() / "pmusim-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make a scratch folder");
  folder_ = pattern;
  std::filesystem::create_directory(folder_ / "work");
}

Workshop::~Workshop() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void Workshop::write(const std::string& name, const std::string& content) const {
  std::filesystem::create_directories(path(name).parent_path());
  std::ofstream(path(name), std::ios::binary) << content;
}

Workshop::Output Workshop::shell(const std::string& command) const {
  write("../script", text::cat("PATH='" PMUSIM_COMMAND_DIR "':$PATH\n", command, '\n'));
  const int status = std::system(
      text::cat("cd '", path("").string(), "' && bash ../script >../out 2>../err </dev/null")
          .c_str());
  return {WEXITSTATUS(status), read("../out"), read("../err")};
}

}  // namespace pmusim::test
