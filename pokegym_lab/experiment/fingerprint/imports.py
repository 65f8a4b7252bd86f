"""Reading modules without running them: their digests, and what they import at any depth."""

import ast
import functools
import importlib.machinery
import importlib.util
import sys
import sysconfig
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pokegym_agents
from pokegym_agents.registry import BUILT_IN
from pokegym_lab.storage.files import digest

AGENTS_PACKAGE = "pokegym_agents"
_OTHER_PACKAGES = {"pokegym_env", "game_envs", "pokegym_lab", "_pokegym"}
"""Environments have versions of their own, and the lab plays no move."""
IMPORTERS = ("import_module", "__import__")
COMPUTED = "*"
"""Stands for a module whose name is computed. Any text at hand that names a module may be the one."""
Sources = dict[str, Path]
"""The file of each module, by its name."""


def file_digest(path: Path) -> str:
    """Digest a file, whatever its line endings or Python comments. A missing file has the empty digest."""
    if not path.is_file():
        return ""
    content = path.read_bytes()
    return source_digest(content) if path.suffix == ".py" else digest(content.replace(b"\r\n", b"\n"))


@functools.lru_cache(maxsize=4096)
def source_digest(source: bytes) -> str:
    tree = parse(source)
    return digest(ast.unparse(tree).encode(errors="backslashreplace") if tree else source)


def parse(source: bytes) -> ast.Module | None:
    """Parse a module, or return None if it is not valid Python. Whoever imports it will say why."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError):
        return None


def is_ours(module: str) -> bool:
    return module.partition(".")[0] in {AGENTS_PACKAGE, *_OTHER_PACKAGES}


def is_installed(path: Path) -> bool:
    """Whether the file came with Python or a library. An editable install is its owner's code."""
    is_standard = path.is_relative_to(sysconfig.get_path("stdlib"))
    return is_standard or bool({"site-packages", "dist-packages"} & set(path.parts))


def imported_by(
    files: Sources, modules: Iterable[str] = (), texts: Iterable[str] = (), *, beside: Path | None = None
) -> Sources:
    """Return `files` and `modules`, with each module of the user's or of our agents that they can import.

    Args:
        files: Their packages count as the user's even if they are installed, as a plugin is.
        texts: What else a computed import could name, such as the values of settings.
        beside: A folder whose modules are taken before any others of the user's.
    """
    own = {name.partition(".")[0] for name in files}
    found, seen = dict(files), set[str]()
    waiting = [*modules, *(each for name, path in files.items() for each in _imports_of(name, path))]
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        if wanted == COMPUTED:
            waiting += [text.partition(":")[0] for text in texts]
        if not wanted.partition(".")[0].isidentifier():
            continue
        for name, path in _our_files(wanted) if is_ours(wanted) else _user_files(wanted, own, beside):
            if name not in found and path not in files.values():
                found[name] = path
                waiting += _imports_of(name, path)
    return found


def _user_files(module: str, own: Collection[str], beside: Path | None) -> list[tuple[str, Path]]:
    top = module.partition(".")[0]
    file, folders = _find_top(top, beside)
    is_library = top not in own and any(map(is_installed, [file] if file else folders))
    return [] if is_library else list(_files_run_by(module, file, folders))


@functools.cache
def _our_files(module: str) -> list[tuple[str, Path]]:
    """A public name stands for the module that defines it, and not for all that the package exports."""
    top, member, *_ = *module.split("."), ""
    if top != AGENTS_PACKAGE:
        return []
    if member in pokegym_agents.__all__:
        module = getattr(pokegym_agents, member).__module__
    files = list(_files_run_by(module, *_find_top(top, None)))
    return files[1:] or files


def _files_run_by(module: str, file: Path | None, folders: list[Path]) -> Iterator[tuple[str, Path]]:
    """From its top-level `file` and `folders`, yield each package on the way to a module, and the module."""
    name, *parts = module.split(".")
    while True:
        if file:
            yield name, file
        if not (parts and folders):
            return
        file, folders = _find_in(folders, parts[0])
        name = f"{name}.{parts.pop(0)}"


def _find_top(name: str, beside: Path | None) -> tuple[Path | None, list[Path]]:
    """Return a top-level module's file and, if it is a package, its folders."""
    if name in sys.stdlib_module_names or name == "__main__":
        return None, []
    file, folders = None, []
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(name):
            file = Path(spec.origin) if spec.origin and spec.has_location else None
            folders = list(map(Path, spec.submodule_search_locations or ()))
    if beside and not (file and is_installed(file)):
        neighbour = _find_in([beside], name)
        return neighbour if neighbour[0] or not (file or folders) else (file, folders)
    return file, folders


def _find_in(folders: Sequence[Path], name: str) -> tuple[Path | None, list[Path]]:
    for folder in folders:
        if (package := folder / name / "__init__.py").is_file():
            return package, [package.parent]
        for suffix in importlib.machinery.all_suffixes():
            if (file := folder / f"{name}{suffix}").is_file():
                return file, []
    return None, [folder / name for folder in folders if (folder / name).is_dir()]


def _imports_of(module: str, path: Path) -> list[str]:
    if path.suffix != ".py" or not path.is_file():
        return []
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    names = []
    for name in _names_in(path.read_bytes()):
        with suppress(ImportError):  # A relative import that leads out of the package.
            names.append(importlib.util.resolve_name(name, package))
    return names


@functools.lru_cache(maxsize=4096)
def _names_in(source: bytes) -> list[str]:
    """Return the names that are imported anywhere, even inside a function. Some may not be modules."""
    names, nodes = [], list(ast.walk(parse(source) or ast.Pass()))
    for node in nodes:
        match node:
            case ast.Import(names=aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(module=module, names=aliases, level=level):
                names += ["." * level + ".".join(filter(None, [module, alias.name])) for alias in aliases]
            case ast.Call(func=ast.Name(id=function) | ast.Attribute(attr=function), args=[first, *_]):
                names += _named_by_call(function, first)
    if COMPUTED in names:
        names += [
            node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
    return names


def _named_by_call(function: str, argument: ast.expr) -> list[str]:
    text = argument.value if isinstance(argument, ast.Constant) and isinstance(argument.value, str) else None
    if function == "find_agent" and text in BUILT_IN:
        return [BUILT_IN[text].partition(":")[0]]
    return [text or COMPUTED] if function in IMPORTERS else []
