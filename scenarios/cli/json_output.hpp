// One line of JSON on standard output.
#pragma once

#include <iostream>
#include <nlohmann/json.hpp>

namespace pmusim::cli {

using Json = nlohmann::ordered_json;

/// Words from the command line need not be UTF-8.
inline void print_json(const Json& json) {
  std::cout << json.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

}  // namespace pmusim::cli
