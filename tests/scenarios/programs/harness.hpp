// Runs shell commands in a fresh folder, with pmusim and the guest programs on PATH.
#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "model/arch/text.hpp"

namespace pmusim::program {

class InFolder : public testing::Test {
 protected:
  struct Outcome {
    int status;
    std::string out, err;
  };

  InFolder() {
    std::string name = testing::TempDir() + "pmusim-XXXXXX";
    folder_ = mkdtemp(name.data());
  }
  ~InFolder() override { std::filesystem::remove_all(folder_); }

  std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  std::string read(const std::string& name) const {
    std::ostringstream contents;
    contents << std::ifstream(path(name)).rdbuf();
    return contents.str();
  }
  void write(const std::string& name, const std::string& contents) const {
    std::ofstream(path(name)) << contents;
  }

  Outcome shell(const std::string& commands) const {
    const int status =
        std::system(text::cat("cd '", folder_.string(),
                              "'; export LC_ALL=C HOME=$PWD GUESTS='" PMUSIM_GUESTS
                              "' TESTS='" PMUSIM_FOLDER "' BUILD='" PMUSIM_BUILD "'; "
                              "PATH=$BUILD:$GUESTS:$PATH; ulimit -c 0; "
                              "for folder in /usr/lib/llvm-*/bin; do PATH=$PATH:$folder; done; (",
                              commands, "\n) </dev/null >.out 2>.err")
                        .c_str());
    return {WEXITSTATUS(status), read(".out"), read(".err")};
  }
  /// Of commands that must succeed.
  std::string output(const std::string& commands) const {
    const Outcome outcome = shell("set -e; " + commands);
    EXPECT_EQ(outcome.status, 0) << commands << '\n' << outcome.err;
    return outcome.out;
  }
  std::uint64_t number(const std::string& commands) const { return std::stoull(output(commands)); }
  bool has(const std::string& tool) const { return shell("command -v " + tool).status == 0; }

  using Counts = std::vector<std::uint64_t>;
  /// What `pmusim stat` counts with these arguments.
  Counts counts(const std::string& arguments) const {
    shell("pmusim stat -x, -o counts " + arguments);
    Counts all;
    std::istringstream lines(read("counts"));
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with('#')) all.push_back(std::stoull(line));
    }
    std::filesystem::remove(path("counts"));
    return all;
  }

 private:
  std::filesystem::path folder_;
};

class UnderQemu : public InFolder {
 protected:
  void SetUp() override {
    if (!has("qemu-x86_64")) GTEST_SKIP() << "needs the package qemu-user";
    if (shell("qemu-x86_64 -h | grep -q -e -plugin").status != 0) {
      GTEST_SKIP() << "this qemu-x86_64 was built without support for plugins";
    }
  }
};

class WithPerf : public UnderQemu {
 protected:
  void SetUp() override {
    UnderQemu::SetUp();
    if (!has("perf")) GTEST_SKIP() << "needs the package linux-perf";
  }

  /// What perf prints, less its comments. It must not warn.
  std::string perf(const std::string& arguments, const std::string& filter = "cat") const {
    const Outcome outcome = shell(text::cat("perf ", arguments, " >printed"));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
    return output("grep -v '^#' printed | grep . | " + filter);
  }
};

}  // namespace pmusim::program
