"""`python -m dimscope export.py`: runs a script as Python would, and records what it compiles."""

import argparse
import importlib.util
import os
import runpy
import sys
from pathlib import Path
from types import TracebackType
from typing import NoReturn

from dimscope._command import CommandError, diagnose
from dimscope._session import Trace, recording


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m dimscope",
        usage="%(prog)s [-o OUT.json] [--no-weights | --confirm] [--no-verdict] (SCRIPT | -m MODULE) [args ...]",
        description="Run an export script, unedited, and record every compiler pass in a trace.",
        allow_abbrev=False,
    )
    parser.add_argument("-o", "--output", type=Path, metavar="OUT.json", help="the trace (default: SCRIPT.trace.json)")
    values = parser.add_mutually_exclusive_group()
    values.add_argument("--no-weights", action="store_true", help="store no weights, inputs or results")
    values.add_argument("--confirm", action="store_true", help="also run the program on the installed runtime")
    parser.add_argument("--no-verdict", action="store_true", help="do not analyse the trace afterwards")
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module instead of a script")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="SCRIPT [args ...]", help="what to run")
    options = parser.parse_args(arguments)
    if not options.command:
        parser.error("name a script, or a module with -m")
    return options


def _refuse(message: str) -> NoReturn:
    print(f"dimscope: {message}", file=sys.stderr)
    raise SystemExit(2)


def _scripts_frames(frames: TracebackType | None) -> TracebackType | None:
    """Drops the frames that started the script, so that its traceback begins where it would without us."""
    while frames and frames.tb_frame.f_globals.get("__package__") == "dimscope":
        frames = frames.tb_next
    while frames and frames.tb_frame.f_globals.get("__name__") == "runpy":
        frames = frames.tb_next
    return frames


def _report(trace: Trace, shown: Path, *, verdict: bool) -> None:
    if not trace.written:
        return
    sys.stdout.flush()
    if trace.steps == 0:
        print(f"dimscope: nothing was exported or compiled, so {shown} is empty", file=sys.stderr)
        return
    print(f"dimscope: wrote {shown} ({trace.steps} steps)", file=sys.stderr)
    if verdict:
        try:
            print(diagnose(trace.path).stdout, end="", file=sys.stderr)
        except CommandError as error:
            print(f"dimscope: no verdict: {error}", file=sys.stderr)


def main(arguments: list[str]) -> None:
    """Leaves as the script does: with its exit status, or with its exception."""
    options = _parse(arguments)
    target = options.command[0]
    if options.is_module:
        package = target.partition(".")[0]  # To look any deeper would import it.
        if not package or importlib.util.find_spec(package) is None:
            _refuse(f"{target}: no such module")
        root, stem = Path.cwd(), target.rpartition(".")[2]
    else:
        if not Path(target).exists():
            _refuse(f"{target}: no such file")
        if options.output and options.output.resolve() == Path(target).resolve():
            _refuse(f"{options.output}: will not overwrite the script")
        root, stem = Path(target).resolve().parent, Path(target).stem
        if not getattr(sys.flags, "safe_path", False):
            sys.path[0] = str(root)
    output = options.output or Path(f"{stem}.trace.json")
    try:
        trace = Trace(output, weights=not options.no_weights, confirm=options.confirm)
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}")

    sys.argv = options.command
    try:
        with recording(trace, root=root, script=target if options.is_module else Path(target).name):
            if options.is_module:
                runpy.run_module(target, run_name="__main__", alter_sys=True)
            else:
                runpy.run_path(os.path.abspath(target), run_name="__main__")
    except Exception as error:  # The script's own, which Python would print.
        frames = _scripts_frames(error.__traceback__)
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        raise SystemExit(1) from None
    except SystemExit as ending:
        if not isinstance(ending.code, str):
            raise
        print(ending.code, file=sys.stderr)  # Before our own report, and not after it.
        raise SystemExit(1) from None
    finally:
        _report(trace, output, verdict=not options.no_verdict)


if __name__ == "__main__":
    main(sys.argv[1:])
