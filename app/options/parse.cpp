#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "app/options/options.hpp"
#include "model/base/error.hpp"
#include "version.hpp"

namespace dimscope {
namespace {

template <class Enum>
void add_choice(CLI::App& command, const std::string& flag, Enum& chosen, std::vector<Enum> choices, std::string help) {
  std::vector<std::string> names;
  for (const Enum choice : choices) names.emplace_back(name_of(choice));
  const auto choose = [&chosen, choices](const std::string& name) {
    chosen = *std::ranges::find(choices, name, [](Enum choice) { return name_of(choice); });
  };
  command.add_option_function<std::string>(flag, choose, std::move(help))
      ->check(CLI::IsMember(names))
      ->option_text(fmt::format("{}", fmt::join(names, "|")));
}

void add_target_options(CLI::App& command, Options& options) {
  command
      .add_option("--method", options.method,
                  "Only this method (default: all, with inputs going to forward, else the first)")
      ->type_name("NAME");
  const auto set_release = [&options](const std::string& text) {
    options.release = within("--executorch", [&] { return parse_release(text); });
  };
  command
      .add_option_function<std::string>("--executorch", set_release,
                                        "The release to predict (default: a trace's own, else the newest)")
      ->type_name("VERSION");
  add_choice(command, "--kernels", options.kernels, {KernelLibrary::wheel, KernelLibrary::portable},
             "The kernel library (default: wheel, as PyPI's runtime)");
  add_choice(command, "--rule", options.rule, {LayoutRule::label, LayoutRule::stride, LayoutRule::size1},
             "When two layouts count as the same (default: label, as in every release)");
  command.add_option("--data", options.data, "External weights (default: a .ptd beside the file)")
      ->type_name("FILE.ptd");
}

/// A flag, so that it never takes the next word for a name.
void add_allow_unchecked(CLI::App& command, Options& options) {
  CLI::Option* flag =
      command.add_flag("--allow-unchecked",
                       "Exit with 0 where the verdict is unknown; with =A,B only if no more than those is unchecked");
  flag->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->each([&options](const std::string& names) {
    const bool allows_all = names == "true" || (options.allowed && options.allowed->empty());
    if (!options.allowed || allows_all) options.allowed.emplace();
    if (allows_all) return;
    if (split(names, ',').empty()) fail("--allow-unchecked= names nothing");
    for (const std::string_view name : split(names, ',')) options.allowed->emplace_back(name);
  });
}

CLI::App& add_command(CLI::App& app, Options& options, Subcommand which, std::string name, std::string help) {
  CLI::App& command = *app.add_subcommand(std::move(name), std::move(help));
  command.callback([&options, which] { options.command = which; });
  command.usage(
      fmt::format("dimscope {} FILE {}[OPTIONS]", command.get_name(), which == Subcommand::diff ? "[OTHER] " : ""));
  command.add_option("FILE", options.files, "A program, a trace or an exported graph")
      ->required()
      ->expected(1, which == Subcommand::diff ? 2 : 1)
      ->allow_extra_args(which == Subcommand::diff)
      ->option_text(" ");
  add_target_options(command, options);
  if (which != Subcommand::info && which != Subcommand::diff) add_allow_unchecked(command, options);
  command.add_flag("--json", options.json, "Print JSON in place of text");
  command.add_option("-o,--report", options.report, "Also write a report: .html, .md, .json or .sarif")
      ->type_name("REPORT");
  return command;
}

void add_window_options(CLI::App& app, Options& options) {
  app.add_option("FILE", options.files, "Open the window on this file, or on two side by side")
      ->expected(0, 2)
      ->type_name("");
  app.add_option("--pass", options.pass, "Show this pass; NAME#2 is its second run")->type_name("NAME");
  app.add_option("--select", options.select, "Select this node")->type_name("NODE");
  app.add_option("--view", options.view,
                 "Open on this tab: graph, compare, nodes, layouts, program, memory, accuracy or overview")
      ->check(CLI::IsMember({"graph", "compare", "nodes", "layouts", "program", "memory", "accuracy", "overview"}))
      ->option_text("TAB");
  app.add_option("--screenshot", options.screenshot, "Save a picture of the window and exit")->type_name("OUT.png");
  add_allow_unchecked(app, options);
  add_target_options(app, options);
}

void add_input_options(CLI::App& command, Options& options) {
  CLI::Option* calls = command.add_option("--inputs", options.calls,
                                          "One call's inputs, from numpy or torch.save; repeat it for further calls");
  calls->allow_extra_args(false)->option_text("IN.npz");
  command.add_option("--input", options.inputs, "One for each input: X.npy, or raw bytes as X.bin or X.bin@0,2,3,1")
      ->allow_extra_args(false)
      ->excludes(calls)
      ->option_text("FILE");
}

void add_least_sqnr(CLI::App& command, Options& options, std::string help) {
  constexpr double most = 140;
  command.add_option("--min-sqnr", options.least_sqnr, std::move(help))
      ->check(CLI::Range(-most, most))
      ->option_text("DB");
}

void add_accuracy_options(CLI::App& accuracy, Options& options) {
  accuracy
      .add_option("--inputs", options.calls,
                  "Inputs from numpy or torch.save, or a folder of such files; repeat it for more")
      ->allow_extra_args(false)
      ->option_text("FILE|FOLDER");
  add_least_sqnr(accuracy, options, "The SQNR to reach; less is an error (default: reach 20, and fail under 6)");
}

void add_run_options(CLI::App& run, Options& options) {
  add_input_options(run, options);
  add_least_sqnr(run, options, "A quantized model's SQNR against the float one is an error under this (default: 6)");
  CLI::Option* outputs = run.add_option("--outputs", options.outputs, "Write output0... and reference0...");
  outputs->type_name("OUT.npz");
  CLI::Option* pass =
      run.add_option("--pass", options.pass, "With --select, write one node's values across this pass instead");
  CLI::Option* select = run.add_option("--select", options.select, "The node to write, as `before` and `after`");
  pass->needs(select)->needs(outputs)->option_text("NAME");
  select->needs(pass)->option_text("NODE");
  run.add_flag("--keep-going", options.keep_going, "Go on past a refusal with the reference values");
  CLI::Option* etdump = run.add_option("--etdump", options.etdump, "Compare a device's logged values with ours");
  etdump->type_name("FILE.etdp");
  run.add_option("--debug-buffer", options.debug_buffer, "The ETDump's tensor data (default: FILE.bin)")
      ->needs(etdump)
      ->option_text("FILE");
}

void add_diff_options(CLI::App& diff, Options& options) {
  CLI::Option* pass = diff.add_option("--pass", options.pass, "What this pass changed; NAME#2 is its second run");
  pass->option_text("NAME");
  diff.add_option("--from", options.from, "Compare from this pass")->excludes(pass)->option_text("NAME");
  diff.add_option("--to", options.to, "Compare up to this pass")->excludes(pass)->option_text("NAME");
}

void add_replay_options(CLI::App& replay, Options& options) {
  replay.add_option("--from", options.from, "The pass to start at")->type_name("PASS");
  replay.add_option("--variant", options.variants, "Run another form of a pass")
      ->allow_extra_args(false)
      ->type_name("PASS=NAME");
  replay.add_option("--trace", options.trace, "Write the replayed trace")->type_name("OUT.json");
  replay.add_option("--emit", options.emit, "Write the program")->type_name("OUT.pte");
}

void add_commands(CLI::App& app, Options& options) {
  using enum Subcommand;
  add_command(app, options, info, "info", "List methods, operators, what was not delegated, weights and passes")
      .add_option("--etdump", options.etdump, "Add a device's times, by module and by operator")
      ->type_name("FILE.etdp");
  add_command(app, options, check, "check", "Report every finding that needs no run");
  add_run_options(add_command(app, options, run, "run", "Run as ExecuTorch would and as PyTorch would, and compare"),
                  options);
  add_accuracy_options(
      add_command(app, options, accuracy, "accuracy", "Rank a quantized model's layers, and say what to keep in float"),
      options);
  add_diff_options(add_command(app, options, diff, "diff", "Show what changed between two files or two passes"),
                   options);
  add_replay_options(add_command(app, options, replay, "replay", "Compile a graph with the native passes"), options);
  for (CLI::App* repair : {&add_command(app, options, fix, "fix", "Repair a program's layout faults"),
                           &add_command(app, options, reduce, "reduce", "Cut a program down to its first fault")}) {
    repair->add_option("--emit", options.emit, "The program to write")->required()->type_name("OUT.pte");
    add_input_options(*repair, options);
  }
}

}  // namespace

std::variant<Options, ExitStatus> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Inspect and debug ExecuTorch programs and compiles. With no subcommand, opens the window.", "dimscope");
  app.set_version_flag("--version", fmt::format("dimscope {}", dimscope_version));
  app.usage("dimscope [FILE [OTHER]] [OPTIONS]\ndimscope SUBCOMMAND FILE [OPTIONS]");
  app.require_subcommand(0, 1);
  add_window_options(app, options);
  add_commands(app, options);
  app.footer(
      "Exit status: 0 if nothing is wrong, 1 for an error finding or a difference, 2 for bad input or usage,\n3 if no "
      "fault was found and something is unchecked.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::ok : ExitStatus::cannot_proceed;
  }
  return options;
}

}  // namespace dimscope
