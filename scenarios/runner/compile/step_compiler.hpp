// Reads lists of steps, and the blocks that they call.
#pragma once

#include <map>

#include "scenarios/runner/compile/vocabulary.hpp"

namespace pmusim::runner {

class StepCompiler {
 public:
  /// Of `repeat`, `if` and `do`, together.
  static constexpr unsigned deepest = 120;

  StepCompiler(Reader& reader, Scenario& scenario)
      : reader_(reader), scenario_(scenario), vocabulary_(reader, scenario) {}

  /// Fills in the scenario's steps, handler, blocks and checks.
  void compile(const Node& root);

 private:
  using Action = decltype(Step::action);

  /// What is known of some steps without running them.
  struct Summary {
    Cycle least_cycles = 0;
    unsigned depth = 0;
    bool only_work = true;
  };
  struct Block {
    const Node* node;
    bool begun = false;
    std::optional<Summary> summary{};
    bool is_called = false;
    bool always_reached = false;
    std::vector<std::size_t> checks{};  ///< These, and the calls, are under no `if` of its own.
    std::vector<std::size_t> calls{};
  };
  struct Context {
    Block* block = nullptr;
    unsigned depth = 0;
    bool under_if = false;
    bool may_be_handler = true;
  };

  Steps list(const Node& node, Context context, Summary& summary);
  std::string_view kind_of(const Node& node) const;
  Action action(const Node& node, const Context& context, Summary& summary);
  step::Trace trace(const Node& file) const;
  step::Repeat repeat(const Node& node, const Context& context, Summary& summary);
  step::If choice(const Node& node, Context context, Summary& summary);
  step::Do call(const Node& name, const Context& context, Summary& summary);
  std::size_t add_check(Matcher matcher, const Context& context);
  const Summary& compile_block(std::size_t index, unsigned depth);
  void excuse_conditional_checks();

  Action register_step(std::string_view kind, const Node& node, const Context& context);
  step::Read read(std::string_view kind, const Node& node);
  Action driver_step(std::string_view kind, const Node& node);
  step::Open open(const Node& node);
  std::string task(const Node& node) const;
  std::optional<driver::Errno> expected_error(const Node& node) const;

  Reader& reader_;
  Scenario& scenario_;
  Vocabulary vocabulary_;
  std::map<std::string_view, std::size_t> block_numbers_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> finished_blocks_;  ///< Each after all that it calls.
};

}  // namespace pmusim::runner
