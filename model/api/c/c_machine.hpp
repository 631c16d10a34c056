// What stands behind the C header's handle, and the guard that keeps exceptions on this side.
#pragma once

#include <ext/stdio_sync_filebuf.h>

#include <exception>
#include <list>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "model/api/c/c_values.hpp"
#include "pmusim/explorer.hpp"
#include "pmusim/pmusim.h"

namespace pmusim::api {

struct FileStream {
  explicit FileStream(FILE* file) : buffer(file) {}

  __gnu_cxx::stdio_sync_filebuf<char> buffer;
  std::ostream stream{&buffer};
};

}  // namespace pmusim::api

struct pmusim_machine {
  template <class Call>
  pmusim_status guard(const Call& call) noexcept {
    try {
      call();
      return PMUSIM_OK;
    } catch (const pmusim::Fault& fault) {
      if (!error) error = fault.what();
      return PMUSIM_FAULT;
    } catch (const std::exception& failure) {
      if (!error) error = failure.what();
      failure_in_handler = std::current_exception();
    } catch (...) {
      if (!error) error = "the PMI handler threw an exception";
      failure_in_handler = std::current_exception();
    }
    return PMUSIM_ERROR;
  }

  std::list<pmusim::api::FileStream> streams;  ///< Before the machine, which they must outlive.
  std::optional<pmusim::Machine> owned;
  pmusim::Machine* machine = nullptr;  ///< Null if its options were bad.
  pmusim::Trial* trial = nullptr;      ///< If the machine is an explorer's.
  std::optional<std::string> error;
  /// It cannot be thrown through a C handler, so it waits here until the handler has returned.
  std::exception_ptr failure_in_handler;

  std::vector<pmusim::SignalLevel> levels;
  std::vector<pmusim::Warning> warnings;
  std::vector<pmusim_warning> warning_views;
};

namespace pmusim::api {

template <class Call>
pmusim_status attempt(pmusim_machine* handle, const Call& call) noexcept {
  if (handle == nullptr || handle->machine == nullptr) return PMUSIM_ERROR;
  return handle->guard([&] { call(*handle->machine); });
}

/// `more` may be null.
MachineOptions machine_options(const pmusim_options* options, const pmusim_more_options* more);

}  // namespace pmusim::api
