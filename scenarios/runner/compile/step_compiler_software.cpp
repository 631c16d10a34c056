// The steps that stand for software: register accesses, and calls to the driver.
#include "scenarios/runner/compile/step_compiler.hpp"

namespace pmusim::runner {
namespace {

using Space = model::BusAddress::Space;
using Control = step::Control;

bool must_fault(const Reader& reader, const Node& node) {
  const Node* fault = node.find("fault");
  return fault != nullptr && reader.boolean(*fault);
}

}  // namespace

step::Read StepCompiler::read(std::string_view kind, const Node& node) {
  const Node& what = *node.find(kind);
  const Space space = kind == "read"    ? Space::registers
                      : kind == "rdpmc" ? Space::rdpmc
                                        : Space::cpuid;
  step::Read step{space,
                  space == Space::registers ? vocabulary_.register_number(what)
                                            : reader_.number(what, {0, 0xffffffff}),
                  {},
                  must_fault(reader_, node)};
  const Node* name = node.find("as");
  if (name == nullptr) return step;
  if (space != Space::cpuid) {
    step.results.push_back(reader_.define_variable(*name));
    return step;
  }
  for (const char* part : {".eax", ".ebx", ".ecx", ".edx"})
    step.results.push_back(reader_.define_variable(*name, part));
  return step;
}

StepCompiler::Action StepCompiler::register_step(std::string_view kind, const Node& node,
                                                 const Context& context) {
  const Node& what = *node.find(kind);
  const auto value = [&] { return reader_.number(reader_.member(node, "value")); };
  if (kind == "read" || kind == "rdpmc" || kind == "cpuid") return read(kind, node);
  if (kind == "write")
    return step::Write{vocabulary_.register_number(what), value(), must_fault(reader_, node)};
  if (kind == "load")
    return step::LoadWord{reader_.number(what),
                          reader_.define_variable(reader_.member(node, "as"))};
  if (kind == "store") return step::StoreWord{reader_.number(what), value()};
  if (kind == "set") return step::Set{reader_.define_variable(what), value()};
  if (kind != "claim") return driver_step(kind, node);
  if (!reader_.boolean(what)) reader_.fail(what, "\"claim\" can only be true; leave the step out");
  if (!context.may_be_handler)
    reader_.fail_at_key(what, "only a handler can claim a PMI; move this step into \"on_pmi\"");
  return step::Claim{};
}

std::optional<driver::Errno> StepCompiler::expected_error(const Node& node) const {
  const Node* error = node.find("error");
  if (error == nullptr) return std::nullopt;
  return static_cast<driver::Errno>(reader_.word(*error, driver::errno_names, "error"));
}

std::string StepCompiler::task(const Node& node) const {
  return node.kind == Node::Kind::integer && !node.negative ? std::to_string(node.number)
                                                            : reader_.name(node);
}

step::Open StepCompiler::open(const Node& node) {
  driver::EventRequest request{reader_.name(*node.find("open")),
                               vocabulary_.event(reader_.member(node, "event"))};
  reader_.events().define(request.name);
  if (const Node* leader = node.find("group")) {
    request.leader = reader_.name(*leader);
    reader_.events().use(*request.leader, *leader);
  }
  if (const Node* owner = node.find("task")) request.task = task(*owner);
  if (const Node* words = node.find("branches")) {
    request.branches.emplace();
    for (const Node& word : Reader::one_or_many(*words)) {
      request.branches->add(static_cast<driver::BranchWord>(
          reader_.word(word, driver::branch_word_names, "branch filter")));
    }
  }
  const Node* const period = node.find("period");
  const Node* const keep = node.find("keep_samples");
  const Number kept =
      keep != nullptr ? reader_.number(*keep, {0, 1'000'000}) : Number{request.keep_samples};
  return {std::make_shared<const driver::EventRequest>(std::move(request)),
          period != nullptr ? reader_.number(*period) : Number{}, kept, expected_error(node)};
}

StepCompiler::Action StepCompiler::driver_step(std::string_view kind, const Node& node) {
  scenario_.uses_driver = true;
  const Node& what = *node.find(kind);
  if (kind == "open") return open(node);
  if (kind == "switch") return step::Switch{task(what)};
  if (kind == "tick") return step::Tick{reader_.number(what, {0, 1'000'000'000})};

  Control step{kind == "enable"    ? Control::Action::enable
               : kind == "disable" ? Control::Action::disable
               : kind == "close"   ? Control::Action::close
               : kind == "reset"   ? Control::Action::reset
                                   : Control::Action::period,
               {}};
  for (const Node& name : Reader::one_or_many(what)) {
    step.events.push_back(reader_.name(name));
    reader_.events().use(step.events.back(), name);
  }
  if (step.events.empty()) reader_.fail(what, "this list is empty; name an event");
  if (step.action == Control::Action::period)
    step.period = reader_.number(reader_.member(node, "value"));
  step.error = expected_error(node);
  return step;
}

}  // namespace pmusim::runner
