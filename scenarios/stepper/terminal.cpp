#include "scenarios/stepper/terminal.hpp"

#include <histedit.h>

#include <cerrno>
#include <clocale>
#include <iostream>

#include "scenarios/stepper/words.hpp"

namespace pmusim::stepper {
namespace {

constexpr int lines_of_history = 1000;

editline* make_editor() {
  std::setlocale(LC_CTYPE, "");  // libedit decodes keys by the locale.
  return el_init("pmusim", stdin, stdout, stderr);
}

void show_choices(const std::vector<std::string_view>& choices) {
  constexpr std::size_t most = 60, width = 78;
  std::string out;
  std::size_t column = width;
  for (std::size_t at = 0; at < std::min(most, choices.size()); ++at) {
    const std::string word = text::printable(choices[at]) + "  ";
    const bool wraps = column + word.size() > width;
    out += text::cat(wraps ? "\n" : "", word);
    column = (wraps ? 0 : column) + word.size();
  }
  std::cout << out << (choices.size() > most ? "...\n" : "\n") << std::flush;
}

}  // namespace

Terminal::Terminal(Vocabulary vocabulary)
    : vocabulary_(std::move(vocabulary)),
      history_(history_init(), history_end),
      editor_(make_editor(), el_end) {
  if (!history_ || !editor_) throw std::bad_alloc();
  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, lines_of_history);
  history(history_.get(), &event, H_SETUNIQUE, 1);

  const auto on_tab = [](EditLine* editor, int /*key*/) {
    void* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return static_cast<Terminal*>(self)->complete();
  };
  EditLine* const editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(
      editor, EL_PROMPT, +[](EditLine* /*editor*/) { return prompt.data(); });
  el_set(editor, EL_ADDFN, "complete", "Complete a name", +on_tab);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_source(editor, nullptr);
}

std::optional<std::string> Terminal::read_line() {
  while (true) {
    int count = 0;
    errno = 0;
    const char* const line = el_gets(editor_.get(), &count);
    if (line != nullptr) {
      HistEvent event;
      const std::string words(trimmed(line));
      if (!words.empty()) history(history_.get(), &event, H_ENTER, words.c_str());
      return words;
    }
    const bool interrupted = count < 0 && errno == EINTR;
    std::cout << '\n' << std::flush;
    if (!interrupted) return std::nullopt;
  }
}

unsigned char Terminal::complete() {
  const LineInfo* const line = el_line(editor_.get());
  const std::string typed(line->buffer, line->cursor);
  const std::size_t start = typed.find_last_of(" \t()!~&|^+*<>=$") + 1;
  const std::string word = typed.substr(start);
  std::vector<std::string_view> choices = vocabulary_(typed.substr(0, start));
  // A register's fields are offered once its dot has been typed.
  std::erase_if(choices, [&, all = choices](std::string_view choice) {
    const std::string_view stem = choice.substr(0, choice.find('.', word.size()));
    return !abbreviates(word, choice) ||
           (stem != choice && std::find(all.begin(), all.end(), stem) != all.end());
  });
  if (choices.empty()) return CC_REFRESH_BEEP;

  std::string_view shared = choices.front();
  for (const std::string_view choice : choices) {
    while (!abbreviates(shared, choice)) shared.remove_suffix(1);
  }
  if (choices.size() > 1 && shared.size() == word.size()) {
    show_choices(choices);
    return CC_REDISPLAY;
  }
  el_deletestr(editor_.get(), static_cast<int>(word.size()));
  el_insertstr(editor_.get(), text::cat(shared, choices.size() == 1 ? " " : "").c_str());
  return CC_REFRESH;
}

}  // namespace pmusim::stepper
