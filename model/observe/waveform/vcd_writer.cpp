// Chooses the cycles that go into the file.
#include "model/observe/vcd_writer.hpp"

#include "model/observe/gtkw.hpp"
#include "model/observe/pmi_trigger.hpp"
#include "model/observe/waveform/dump.hpp"
#include "model/observe/waveform/highlights.hpp"
#include "model/observe/waveform/rows.hpp"
#include "model/observe/waveform/story.hpp"

namespace pmusim::model {

class VcdWriter::State final : public Observer {
 public:
  State(Device& device, const std::filesystem::path& path, CycleWindow cycles, VcdDialect dialect)
      : window(cycles),
        trigger(cycles.from_pmi, device.pmis()),
        device_(device),
        file_(path),
        dialect_(dialect),
        dump_(file_, device.cpu().name, dialect),
        story_(device, dump_) {
    if (file_.is_regular()) save_file_.emplace(save_file_for(path));
    dump_.add({"", "summarised", &summarised_, arch::Flag{0}, "totals"});
    for (Probe& probe : device.probes()) dump_.add(std::move(probe));
    story_.add_wires();
    if (trigger.has_fired() && window.from_pmi != 0) start_at(device.now());
    device.watch(*this);
  }

  void on_happening(Cycle cycle, const Happening& happening) override {
    if (!trigger.has_fired() && trigger.fires(happening)) start_at(cycle);
    story_.note(cycle, happening);
    if (trigger.has_fired()) highlights_.note(cycle, happening);
  }

  void on_settled(Cycle cycle) override {
    if (!trigger.has_fired()) return;
    const std::uint64_t was_summarised = summarised_;
    summarised_ = cycle < window.first || cycle > window.last;
    ever_summarised = ever_summarised || summarised_ != 0;
    story_.follow(cycle);
    if (summarised_ == 0 || dump_.has_landmark()) {
      dump_.write_changes(cycle);
    } else if (was_summarised == 0) {
      dump_.write_first_wire(cycle);
    }
  }

  Cycle next_visit(Cycle now) const override {
    if (!trigger.has_fired()) return never;
    if (now < window.first) return window.first;
    return now <= window.last ? now + 1 : never;
  }

  void finish() {
    const Cycle end = device_.now();
    on_settled(end);
    story_.finish();
    dump_.write_changes(end);
    const View view = highlights_.view(device_.warnings(), dump_.start(), end);
    // A check often ends the run, and a viewer cannot scroll past the end of the file to show it.
    if (highlights_.has_failure()) dump_.extend_to(2 * view.last - view.first);
    dump_.finish();
    if (save_file_) {
      save_file_->write(save_file_text(file_.path(), dialect_ == VcdDialect::plain,
                                       waveform::choose_rows(device_, dump_, story_), view));
    }
    file_.commit();
    if (save_file_) save_file_->commit();
  }

  CycleWindow window;
  PmiTrigger trigger;
  bool ever_summarised = false;

 private:
  void start_at(Cycle cycle) {
    window.first += std::min(cycle, never - window.first);
    window.last += std::min(cycle, never - window.last);
  }

  Device& device_;
  OutputFile file_;
  std::optional<OutputFile> save_file_;
  VcdDialect dialect_;
  waveform::Dump dump_;
  waveform::Story story_;
  waveform::Highlights highlights_;
  std::uint64_t summarised_ = 0;
};

VcdWriter::VcdWriter(Device& device, const std::filesystem::path& path, CycleWindow window,
                     VcdDialect dialect)
    : state_(std::make_unique<State>(device, path, window, dialect)) {}

VcdWriter::~VcdWriter() = default;

void VcdWriter::finish() { state_->finish(); }
bool VcdWriter::has_started() const { return state_->trigger.has_fired(); }
CycleWindow VcdWriter::window() const { return state_->window; }
bool VcdWriter::is_summarised() const { return state_->ever_summarised; }

}  // namespace pmusim::model
