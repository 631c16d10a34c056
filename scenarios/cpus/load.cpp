#include "scenarios/cpus/load.hpp"

#include "model/arch/text.hpp"
#include "scenarios/cpus/definition.hpp"
#include "scenarios/cpus/event_list.hpp"

namespace pmusim::cpus {

std::shared_ptr<const model::PmuDescription> load(const Request& request) {
  const model::CpuChoice& choice = request.choice;
  if (!model::is_cpu_file(choice.name) && !request.events) return model::describe_cpu(choice);
  Definition definition = find_definition(choice.name, {request.folder, choice.smt});
  if (request.events) add_names(definition, read_event_lists(*request.events));
  return describe(std::move(definition), choice);
}

}  // namespace pmusim::cpus
