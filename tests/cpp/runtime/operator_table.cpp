// Writes docs/operators.md from the kernels' contracts, and checks that the committed page is current.

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "model/base/bytes.hpp"
#include "model/base/platform.hpp"
#include "runtime/contract/kernel.hpp"
#include "runtime/contract/registration.hpp"
#include "tests/support/paths.hpp"

namespace dimscope {
namespace {

using Lines = std::vector<std::string>;

constexpr std::string_view introduction = R"(# Operators

What each ExecuTorch kernel checks, what it assumes without checking, and where its values differ from PyTorch's.
`dimscope check` and `dimscope run` read the same data.

A line holds for every release from 1.0 to 1.6 and for both kernel libraries, unless its brackets narrow it. *wheel* is
PyPI's runtime, which has optimized kernels for some operators. *portable* is `--kernels portable`: those lines were read
from source, or carried over from the wheel where the source is not published, and were not run. Names without a
namespace are `aten::`. An operator that is not on this page is reported as unchecked.

<!-- Generated. To update it: DIMSCOPE_UPDATE_DOCS=1 build/test_runtime --test-case='the operator page*' -->
)";

constexpr std::string_view layout_introduction = R"(
## Layout

A failed check is error 18, InvalidArgument, unless it says otherwise. A broken assumption returns Ok with values in the
wrong places, except where the sizes make both layouts the same bytes or the mistakes cancel. An empty row takes any
dim order.

| Operators | Checks | Assumes |
|---|---|---|
)";

constexpr std::string_view values_introduction = R"(
## Values that differ from PyTorch's

These do not depend on layout. Rounding differences are not listed. `rand`, `randn` and `native_dropout` draw other
numbers than the real kernels, and are not compared: note that the real `native_dropout` does not scale what it keeps.

| Operators | The real kernel |
|---|---|
)";

constexpr std::string_view arguments_introduction = R"(
## Dtypes and arguments

Checks beyond PyTorch's own.

| Operators | Checks |
|---|---|
)";

constexpr std::string_view releases_introduction = R"(
## Releases

The other operators are in every release and in both libraries. A program that needs a missing kernel does not load:
error 20, OperatorMissing.

| Operators | Registered |
|---|---|
)";

std::string narrowed(std::string_view text, const Builds& builds) {
  const std::string where = builds.describe();
  return where.empty() ? std::string(text) : fmt::format("{} [{}]", text, where);
}

std::string cell(const Lines& lines) {
  std::string text;
  for (const char letter : fmt::format("{}", fmt::join(lines, "<br>"))) {
    if (letter == '|' || letter == '*') text += '\\';
    text += letter;
  }
  return text;
}

std::string checks(const Kernel& kernel, bool about_layout) {
  Lines lines;
  for (const Guard& guard : kernel.guards) {
    if (guard.is_about_layout() != about_layout) continue;
    std::string text = guard.describe();
    if (guard.aborts) {
      text += ", or it aborts";
    } else if (guard.code != ErrorCode::invalid_argument) {
      text += fmt::format(", or error {}", static_cast<int>(guard.code));
    }
    lines.push_back(narrowed(text, guard.builds));
  }
  return cell(lines);
}

template <class Clause>
std::string texts(const std::vector<Clause>& clauses) {
  Lines lines;
  for (const Clause& clause : clauses) lines.push_back(narrowed(clause.text, clause.builds));
  return cell(lines);
}

std::string registration(const Kernel& kernel) {
  const auto since = [&](KernelLibrary library) -> std::string {
    const auto first = first_release_with(kernel.name, library);
    if (!first) return "never";
    return Builds{.first = {first->major, first->minor}}.describe();
  };
  const std::string wheel = since(KernelLibrary::wheel);
  const std::string portable = since(KernelLibrary::portable);
  if (wheel == portable) return wheel == "never" ? "only where its own library is linked in" : wheel;
  return fmt::format("wheel: {}; portable: {}", wheel.empty() ? "always" : wheel,
                     portable.empty() ? "always" : portable);
}

/// One row for all the operators that have the same cells. None for those that have no text.
std::string rows(const std::function<std::string(const Kernel&)>& cells_of) {
  constexpr std::string_view usual_namespace = "aten::";
  std::vector<std::pair<std::string, Lines>> groups;
  for (const Kernel& kernel : all_kernels()) {
    const std::string cells = cells_of(kernel);
    if (cells.empty()) continue;
    auto group = std::ranges::find(groups, cells, [](const auto& entry) { return entry.first; });
    if (group == groups.end()) group = groups.insert(groups.end(), {cells, {}});
    const std::size_t skipped = kernel.name.starts_with(usual_namespace) ? usual_namespace.size() : 0;
    group->second.push_back(fmt::format("`{}`", kernel.name.substr(skipped)));
  }
  std::string text;
  for (const auto& [cells, names] : groups) text += fmt::format("| {} | {} |\n", fmt::join(names, ", "), cells);
  return text;
}

std::string operator_page() {
  std::string page(introduction);
  page += layout_introduction;
  page += rows([](const Kernel& kernel) { return checks(kernel, true) + " | " + texts(kernel.assumes); });
  page += values_introduction;
  page += rows([](const Kernel& kernel) { return texts(kernel.quirks); });
  page += arguments_introduction;
  page += rows([](const Kernel& kernel) { return checks(kernel, false); });
  page += releases_introduction;
  return page + rows(registration);
}

}  // namespace

TEST_CASE("the operator page is current") {
  const auto path = source_root() / "docs/operators.md";
  const std::string page = operator_page();
  if (std::getenv("DIMSCOPE_UPDATE_DOCS") != nullptr) write_file_atomically(path, page);
  const bool is_current = map_file(path).text() == page;
  CHECK_MESSAGE(is_current, "run this test with DIMSCOPE_UPDATE_DOCS=1 and commit docs/operators.md");
}

TEST_CASE("a layout guard names at least one operand that its operator has") {
  for (const Kernel& kernel : all_kernels()) {
    CAPTURE(kernel.name);
    const Schema* schema = find_schema(kernel.name);
    REQUIRE(schema != nullptr);
    for (const Guard& guard : kernel.guards) {
      const auto exists = [&](std::string_view name) { return schema->index_of(name).has_value(); };
      CHECK_MESSAGE((!guard.is_about_layout() || std::ranges::any_of(guard.operands, exists)), guard.describe());
    }
  }
}

}  // namespace dimscope
