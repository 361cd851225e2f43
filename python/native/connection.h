#pragma once

#include <memory>

#include "bindings.h"
#include "session/client.h"

namespace skep::python {

// skepdb._native.Connection.
struct Connection {
  // Runs `work` on the statement's thread with the GIL released, until it has rows or has ended.
  // Ctrl-C cancels it. Work that gives no rows has always ended by then, so it may hold references.
  std::shared_ptr<ResultStream> Run(Client::Work work, const Properties& overlay = {}) const;

  std::shared_ptr<Client> client;
};

}  // namespace skep::python
