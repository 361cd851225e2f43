#include "common/waiting.h"

#include <utility>

namespace skep {
namespace {

thread_local const WaitHandler::Around* current_handler = nullptr;

}  // namespace

void WaitForOthers(const Wait& wait) {
  current_handler != nullptr ? (*current_handler)(wait) : wait();
}

WaitHandler::WaitHandler(Around around)
    : around_(std::move(around)), outer_(std::exchange(current_handler, &around_)) {}

WaitHandler::~WaitHandler() { current_handler = outer_; }

}  // namespace skep
