// Carrying out a scenario's steps.
#include "scenarios/runner/run.hpp"

#include <utility>

#include "model/arch/text.hpp"
#include "scenarios/programs/trace_step.hpp"

namespace pmusim::runner {

using model::BusAddress;

Run::Run(const Scenario& scenario, const RunOptions& options)
    : scenario_(scenario),
      strict_(options.strict),
      system_(scenario.cpu, {scenario.timing, options.engine, options.limits, scenario.signals}),
      core_(system_.core()),
      variables_(scenario.variables.size()),
      reached_(scenario.checks.size()) {}

void Run::boot() {
  constexpr std::size_t most_groups = 2048;
  try {
    firmware_.emplace(system_, scenario_.switches).driver().limit_groups(most_groups);
  } catch (const model::RunError& error) {
    throw model::RunError(
        text::cat("the driver cannot boot, because \"model\" is that of another CPU than ",
                  scenario_.cpu->name, ": ", error.what()));
  }
}

void Run::execute() {
  try {
    if (scenario_.uses_driver) {
      boot();
    } else {
      core_.set_handler([this](const InterruptFrame& /*frame*/) { perform(scenario_.on_pmi); });
    }
    perform(scenario_.steps);
    judge_end();
  } catch (const model::RunError& error) {
    failures_.push_back({current_step(), core_.now(), error.what()});
  }
  system_.device().settle();
}

void Run::perform(const Steps& steps) {
  const Offset caller = current_;
  for (const Step& step : steps) {
    current_ = step.offset;
    if (!std::holds_alternative<step::Execute>(step.action)) core_.budget().spend();
    std::visit([this](const auto& action) { perform(action); }, step.action);
    core_.take_interrupts();
  }
  current_ = caller;
}

std::uint64_t Run::evaluate(const Formula& formula) {
  try {
    const std::uint64_t result = formula.expression.evaluate([this](VariableId id) {
      if (variable(id)) return *variable(id);
      throw BadNumber(text::cat(text::quote(scenario_.variables[static_cast<std::size_t>(id)]),
                                " has no value yet; read or set it before this step"));
    });
    formula.range.check(result, formula.key);
    return result;
  } catch (const BadNumber& error) {
    current_ = formula.offset;
    throw model::RunError(error.what());
  }
}

void Run::perform(const step::Execute& step) {
  if (!step.patches.empty()) {
    step::Execute patched{step.work, step.halt, step.signals, step.offcore, step.loads};
    for (const auto& patch : step.patches) patch.apply(patched, value(patch.number));
    return perform(patched);
  }
  if (step.work.cycles == 0) core_.budget().spend();
  if (step.halt) return core_.halt(step.work.cycles, step.work.mode);
  Work work = step.work;
  work.signals = step.signals;
  work.offcore = step.offcore;
  work.loads = step.loads;
  core_.execute(work);
}

void Run::perform(const step::Trace& step) {
  program::run_trace_step(step.path, system_, firmware_ ? &firmware_->driver() : nullptr);
}

void Run::perform(const step::Repeat& step) {
  const std::uint64_t count = value(step.count);
  if (step.only_work) return core_.repeat(count, [&] { perform(step.body); });
  for (std::uint64_t done = 0; done < count; ++done) perform(step.body);
}

void Run::perform(const step::Read& step) {
  const BusAddress address{step.space, static_cast<std::uint32_t>(value(step.number))};
  std::vector<std::uint64_t> words;
  if (step.space != BusAddress::Space::cpuid) {
    if (const auto word = core_.read(address)) words = {*word};
  } else if (const auto leaf = core_.cpuid(address.number)) {
    words = {leaf->eax, leaf->ebx, leaf->ecx, leaf->edx};
  }
  for (std::size_t at = 0; at < step.results.size() && at < words.size(); ++at)
    variable(step.results[at]) = words[at];
  judge_access(words.empty(), step.must_fault, address, std::nullopt);
}

void Run::perform(const step::Write& step) {
  const auto number = static_cast<RegisterNumber>(value(step.number));
  const std::uint64_t word = value(step.value);
  judge_access(!core_.write(number, word), step.must_fault, {.number = number}, word);
}

void Run::perform(const step::LoadWord& step) {
  variable(step.result) = system_.memory().load(value(step.address));
}

void Run::perform(const step::StoreWord& step) {
  const Address address = value(step.address);
  system_.memory().store(address, value(step.value));
}

void Run::perform(const step::Claim& /*step*/) {
  if (!core_.device().in_handler())
    throw model::RunError("only a handler can claim a PMI; call this block from \"on_pmi\"");
  system_.firmware_port().claim();
}

void Run::perform(const step::Open& step) {
  driver::EventRequest request = *step.request;
  request.period = value(step.period);
  request.keep_samples = value(step.keep_samples);
  try {
    judge_outcome(firmware_->driver().open(std::move(request)), step.error, step.request->name);
  } catch (const driver::BadEvent& error) {
    throw model::RunError(error.what());  // The CPUID model has led the driver to other names.
  }
}

void Run::perform(const step::Control& step) {
  using Action = step::Control::Action;
  driver::Driver& driver = firmware_->driver();
  if (step.action == Action::period) {
    for (const std::string& event : step.events)
      judge_outcome(driver.set_period(event, value(step.period)), step.error, event);
    return;
  }
  const auto call = step.action == Action::enable    ? &driver::Driver::enable
                    : step.action == Action::disable ? &driver::Driver::disable
                    : step.action == Action::close   ? &driver::Driver::close
                                                     : &driver::Driver::reset;
  judge_outcome((driver.*call)(step.events), step.error, text::listed(step.events));
}

void Run::perform(const step::Tick& step) {
  for (std::uint64_t left = value(step.count); left > 0; --left) {
    core_.budget().spend();
    firmware_->driver().tick();
  }
}

}  // namespace pmusim::runner
