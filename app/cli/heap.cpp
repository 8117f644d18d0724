#include "app/cli/heap.hpp"

#include <mimalloc.h>

#include <cstdio>
#include <cstdlib>
#include <new>
#include <utility>

#include "app/options/options.hpp"
#include "model/base/text.hpp"

namespace dimscope {
namespace {

std::string last_words;

[[noreturn]] void give_up() {
  std::fputs(last_words.c_str(), stderr);
  std::_Exit(std::to_underlying(ExitStatus::cannot_proceed));
}

}  // namespace

void exit_when_out_of_memory(const std::filesystem::path& file) {
  last_words = fmt::format("dimscope: {}: there is not enough memory\n", printable(file.string()));
  std::set_new_handler(give_up);
}

}  // namespace dimscope

// A large trace is millions of small objects, which mimalloc makes and frees in half the time. Sanitizers keep their
// own heap.
#ifndef DIMSCOPE_SANITIZED
void* operator new(std::size_t size) {
  void* memory = mi_malloc(size);
  if (memory == nullptr) dimscope::give_up();
  return memory;
}
void operator delete(void* memory) noexcept { mi_free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { mi_free(memory); }
#endif
