// Anybody's words, as text in XML or SVG.
#pragma once

#include <string>
#include <string_view>

namespace pmusim::runner {

/// For an element or an attribute. What is not UTF-8, or not allowed in XML, is replaced.
std::string xml_text(std::string_view words);

}  // namespace pmusim::runner
