"""A method's prompts: the built-in template files, and those that a user puts in their place."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from string import Template

from _pokegym.user_files import FileError, read_text
from _pokegym.validation import suggest
from pokegym_agents.errors import SetupError
from pokegym_agents.models import Part

_FOLDER = Path(__file__).parent / "prompts"
_ACTOR_SYSTEM = Path(__file__).parents[1] / "language" / "prompts" / "actor_system.txt"
_CODE_PROMPTS = {
    "agentsquare": ["dialect"],
    "cradle": ["dialect", "language"],
    "evotest": ["dialect"],
    "voyager": ["dialect", "language"],
}
_MAX_FILE_BYTES = 100_000
_DOCUMENT_SUFFIXES = ".doc", ".docx", ".odt", ".pages", ".rtf"

Value = str | int | Sequence[Part]


def built_in_files(method: str) -> list[Path]:
    """Return every template that a method uses, shared ones included."""
    shared = [_FOLDER / f"{name}.txt" for name in ("briefing", "request", *_CODE_PROMPTS.get(method, []))]
    return [_ACTOR_SYSTEM, *shared, *sorted((_FOLDER / method).glob("*.txt"))]


def files_in(folder: Path) -> list[Path]:
    """Return the .txt files in a folder, except for editors' temporary ones, such as .#name and ~$name."""
    return sorted(filter(Path.is_file, folder.expanduser().glob("[!.~]*.[tT][xX][tT]")))


class Templates:
    """A method's templates, by file name without `.txt`. A file in `folder` replaces a built-in one."""

    def __init__(self, method: str, folder: Path | None) -> None:
        self._templates = {path.stem: _read(path) for path in built_in_files(method)}
        self.warnings: list[str] = []
        """Oddities in the user's files, which may be an ablation or an oversight."""
        if folder is None:
            return
        self._refuse_documents(folder)
        if not (files := files_in(folder)):
            raise SetupError(
                f"prompts must name a folder of .txt files, and {folder} is not one. "
                f"Make one with: pokegym prompts {method} FOLDER"
            )
        for path in files:
            self._replace(path)
        not_replaced = self._templates.keys() - {path.stem for path in files}
        for path in folder.expanduser().iterdir():
            if path.stem in not_replaced:
                self.warnings.append(f"{path.name} was not used, since it does not end in .txt.")

    def source(self, name: str) -> str:
        return self._templates[name].template

    def parts(self, name: str, /, **values: Value) -> list[Part]:
        """Fill a template in. A value may be a list of texts and images."""
        pieces = _pieces(self._templates[name], values)
        parts: list[Part] = []
        for is_text, run in itertools.groupby(pieces, key=lambda piece: isinstance(piece, str)):
            alike = list(run)
            parts += ["".join(map(str, alike))] if is_text else alike
        return parts

    def text(self, name: str, /, **values: str | int) -> str:
        return self._templates[name].safe_substitute(values).strip()

    def lines(self, name: str) -> list[str]:
        """Return the distinct entries of a file that has one on each line."""
        return list(dict.fromkeys(filter(None, map(str.strip, self.text(name).splitlines()))))

    def _refuse_documents(self, folder: Path) -> None:
        """A word processor saves the edits beside the .txt file, which would then be played unedited."""
        for path in folder.expanduser().glob("*"):
            name = path.name.partition(".")[0]
            if name in self._templates and path.suffix.lower() in _DOCUMENT_SUFFIXES:
                raise SetupError(
                    f"{path} is a word processor's document. Save it as plain text in {name}.txt, "
                    "and move the document out of the folder."
                )

    def _replace(self, path: Path) -> None:
        if path.stem not in self._templates:
            known = [f"{name}.txt" for name in self._templates]
            raise SetupError(f"{path} replaces none of this agent's prompts. {suggest(path.name, known)}")
        template, offered = _read(path), self._templates[path.stem].get_identifiers()
        for name in template.get_identifiers():
            if name not in offered:
                hint = suggest(name, offered) if offered else "It can have none."
                raise SetupError(f"{path} has an unknown placeholder, ${name:.40}. {hint} Write $$ for a $.")
        if dropped := [f"${name}" for name in offered if name not in template.get_identifiers()]:
            self.warnings.append(f"{path.name} leaves out {', '.join(dropped)}.")
        self._templates[path.stem] = template


def _read(path: Path) -> Template:
    try:
        content = read_text(path, _MAX_FILE_BYTES)
    except FileError as error:
        raise SetupError(str(error)) from None
    if not content.strip():
        raise SetupError(f"{path} is empty. Delete it to use the built-in prompt.")
    return Template(content.strip() + "\n")


def _pieces(template: Template, values: dict[str, Value]) -> Iterator[Part]:
    """Yield a template's text and its values in order. Unlike in `substitute`, a value may hold images."""
    end = 0
    for match in template.pattern.finditer(template.template):
        yield template.template[end : match.start()]
        name, end = match["named"] or match["braced"], match.end()
        value = values[name] if name else "$"
        yield from [str(value)] if isinstance(value, str | int) else value
    yield template.template[end:]
