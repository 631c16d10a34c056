#include "scenarios/runner/report/xml_text.hpp"

#include <boost/locale/utf.hpp>

#include "model/arch/text.hpp"

namespace pmusim::runner {

std::string xml_text(std::string_view words) {
  namespace utf = boost::locale::utf;
  std::string out;
  while (!words.empty()) {
    const char* end = words.data();
    const utf::code_point code = utf::utf_traits<char>::decode(end, words.data() + words.size());
    const bool is_valid = code != utf::illegal && code != utf::incomplete;
    const std::string_view character(words.data(), is_valid ? end : words.data() + 1);
    if (!is_valid || code == 0xfffe || code == 0xffff) {
      out += "\xef\xbf\xbd";
    } else if (character.find_first_of("<>&\"\n\t") == 0) {
      out += text::cat("&#", code, ';');
    } else {
      out += text::printable(character);
    }
    words.remove_prefix(character.size());
  }
  return out;
}

}  // namespace pmusim::runner
