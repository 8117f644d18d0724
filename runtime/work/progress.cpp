#include "runtime/work/progress.hpp"

#include <utility>

namespace dimscope {
namespace {

thread_local const ProgressListener* current = nullptr;

}  // namespace

ProgressListener::ProgressListener(std::function<void(double share)> listen)
    : listen_(std::move(listen)), outer_(std::exchange(current, this)) {}

ProgressListener::~ProgressListener() { current = outer_; }

void report_progress(double share) {
  if (current != nullptr) current->listen_(share);
}

}  // namespace dimscope
