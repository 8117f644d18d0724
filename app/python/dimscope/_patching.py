"""Ways to put a wrapper round someone else's function, whenever and however it is imported."""

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any

Function = Callable[..., Any]
#: Called in place of a function, with that function and its arguments.
Around = Callable[[Function, tuple[Any, ...], dict[str, Any]], Any]

_wrapper_of: dict[int, Function] = {}  # By the id of the function, which the wrapper keeps alive.


def wrap(function: Function, around: Around) -> Function:
    @functools.wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return around(function, args, kwargs)

    return wrapper


_WRAPPER_CODE = wrap(len, lambda *_: None).__code__


def is_wrapper(function: object) -> bool:
    return getattr(function, "__code__", None) is _WRAPPER_CODE


def patch(owner: Any, name: str, around: Around) -> None:
    """Wraps a function that a module or class itself defines, once. Does nothing if there is none."""
    found = vars(owner).get(name)
    binder = type(found) if isinstance(found, (staticmethod, classmethod)) else None
    function = found.__func__ if binder else found
    if not inspect.isfunction(function) or is_wrapper(function):
        return
    wrapper = wrap(function, around)
    setattr(owner, name, binder(wrapper) if binder else wrapper)
    if isinstance(owner, ModuleType):
        _wrapper_of[id(function)] = wrapper


def rebind_imported_names() -> None:
    """Points every `from module import function` that ran before the patch at the wrapper."""
    namespaces = [vars(module) for module in list(sys.modules.values()) if type(module) is ModuleType]
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        namespaces.append(frame.f_globals)
    for namespace in namespaces:
        for name in [name for name, value in namespace.items() if id(value) in _wrapper_of]:
            namespace[name] = _wrapper_of[id(namespace[name])]


def _adopt_from_mixin(cls: type, base: type, name: str) -> None:
    """Gives `cls` a class method of its own for a static or class method that it inherits from outside its family."""
    owner = next((parent for parent in cls.__mro__ if name in vars(parent)), base)
    inherited = vars(owner).get(name)
    if issubclass(owner, base) or not isinstance(inherited, (staticmethod, classmethod)):
        return

    @functools.wraps(inherited.__func__)
    def adopted(cls: type, /, *args: Any, **kwargs: Any) -> Any:
        return inherited.__get__(None, cls)(*args, **kwargs)

    setattr(cls, name, classmethod(adopted))


def patch_family(base: Any, names: Sequence[str], around: Around) -> None:
    """Wraps these methods in a class and in all its subclasses, those defined later included."""

    def patch_class(cls: type) -> None:
        for name in names:
            _adopt_from_mixin(cls, base, name)
            patch(cls, name, around)
        subclasses: list[type] = type.__subclasses__(cls)
        for subclass in subclasses:
            patch_class(subclass)

    def on_subclass(inherited: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        inherited(*args, **kwargs)
        patch_class(args[0])

    def pass_on(cls: Any, /, **kwargs: Any) -> None:
        super(base, cls).__init_subclass__(**kwargs)

    patch_class(base)
    if "__init_subclass__" not in vars(base):
        base.__init_subclass__ = classmethod(pass_on)
    patch(base, "__init_subclass__", on_subclass)


class _ImportWatcher:
    def __init__(self, packages: Sequence[str], callback: Callable[[ModuleType], None]) -> None:
        self._packages = packages
        self._callback = callback

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._packages:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec and isinstance(spec.loader, SourceFileLoader):  # Each module has a loader of its own.
            spec.loader.exec_module = wrap(spec.loader.exec_module, self._execute)  # type: ignore[method-assign]
        return spec

    def _execute(self, execute: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        execute(*args, **kwargs)
        if self in sys.meta_path:
            self._callback(args[0])


@contextlib.contextmanager
def after_each_import(packages: Sequence[str], callback: Callable[[ModuleType], None]) -> Iterator[None]:
    """Calls back with each module of these packages, after it has run and before its importer sees it."""
    if any(isinstance(finder, _ImportWatcher) for finder in sys.meta_path):
        raise RuntimeError("a capture is already running")
    watcher = _ImportWatcher(packages, callback)
    sys.meta_path.insert(0, watcher)
    try:
        yield
    finally:
        if watcher in sys.meta_path:
            sys.meta_path.remove(watcher)
