import random
import subprocess
import sys
from pathlib import Path

import pytest

from _pokegym.documents import read_json, read_toml
from _pokegym.text import printable_lines
from _pokegym.user_files import FileError, decode, read_text

WESTERN = [
    "José",
    "It\u2019s",
    "\u201cYes\u201d \u2013 5 €…",
    "Réfléchis à l\u2019été, où ça a été créé.",
    "ação, não, coração",
    "player,game,moves\nZoë,1,3 4\nMüller,1,2\n",
]


@pytest.fixture
def saved(tmp_path):
    def write(content, name="mine.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(saved, caplog, encoding):
    for text in WESTERN:
        for newline in ("\n", "\r\n", "\r"):
            assert read_text(saved(text.replace("\n", newline).encode(encoding)), 1000) == text
    assert len(caplog.messages) == (encoding == "cp1252")


def test_valid_utf_8_is_never_taken_for_anything_else(caplog):
    """The library's own first choice is wrong for the first four, and for a few of the random ones."""
    texts = ["\u270c", "h\u25b3", "nd\u4e45ug", "w\xd7k", "", "Ã©", "# coding: cp1252\né", "\x1b[2J\x07"]
    scripts = [(32, 127), (128, 256), (256, 0x600), (0x2000, 0x2C00), (0x4E00, 0x5000), (0x1F300, 0x1F700)]
    rng = random.Random(0)
    for length in [1, 2, 3, 5, 10, 40] * 150 + [3000] * 3:
        mix = rng.choices(rng.sample(scripts, 2), k=length)
        texts.append("".join(chr(rng.randrange(*script)) for script in mix))
    assert [text for text in texts if decode(text.encode(), Path("mine.txt")) != text] == []
    assert caplog.messages == []


def test_one_accent_at_the_end_of_a_long_file_is_read(saved):
    text = "a,1,3 3 4 4\n" * 10_000 + "José"
    assert read_text(saved(text.encode("cp1252")), 10**6) == text


def test_windows_1252_is_announced_in_one_line_for_each_file_and_not_again_by_a_worker(saved, tmp_path):
    for name in "ab":
        saved("José".encode("cp1252"), name)
    read = "import pathlib, _pokegym.user_files as f; [f.read_text(pathlib.Path(n), 9) for n in {!r}]"
    worker = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {read.format('ab')!r}])"
    command = [sys.executable, "-c", f"{read.format('aa')}; {worker}"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    notice = "was read as Windows-1252. If any letter looks wrong, save it as UTF-8.\n"
    assert (said.stdout, said.stderr) == ("", f"a {notice}b {notice}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (rb"{\rtf1\ansi I agree.}", "an RTF document"),
        (b"%PDF-1.7\n1 0 obj", "a PDF document"),
        (b"PK\x03\x04\x14\x00", "a Word or other office document"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "in the old format"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        ("I agree.".encode("utf-16-le"), "unknown encoding"),
        ("Я согласен участвовать в исследовании.".encode("cp1251"), "unknown encoding"),
        ("我同意参加这项研究。".encode("gbk"), "unknown encoding"),
        (b"a" * 2001, "over 2 KB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_plain_text_is_refused_with_the_cause(saved, content, cause):
    with pytest.raises(FileError, match=rf"mine\.txt.*{cause}"):
        read_text(saved(content), 2000)


@pytest.mark.skipif(not Path("/dev/zero").exists(), reason="It needs a file with no end.")
def test_no_more_than_the_limit_is_read():
    with pytest.raises(FileError, match="over 1 MB"):
        read_text(Path("/dev/zero"), 10**6)


@pytest.mark.parametrize(
    ("read", "text", "hint"),
    [
        (read_toml, "agents = [\u201crandom\u201d]", "straight quotes"),
        (read_toml, "trials =\xa03", "no-break"),
        (read_toml, "```toml\ntrials = 3\n```", "Remove the ``` lines"),
        (read_toml, r'out = "runs\study"', "single quotes"),
        (read_json, r'{"save": "C:\saves"}', "forward slashes"),
        (read_json, "{\u201cbudget\u201d: 3}", "straight quotes"),
        (read_json, '{"budget": 3,\n}', "comma after the last"),
        (read_json, '// Mine\n{"budget": 3}', "no comments"),
        (read_json, '{"id": "a", "budget": 3, "budget": 4}', "'budget' is given twice"),
        (read_json, " \n", "is empty"),
    ],
)
def test_a_usual_slip_in_json_or_toml_is_named(saved, read, text, hint):
    with pytest.raises(FileError, match=hint):
        read(saved(text))


def test_only_line_breaks_are_left_for_a_terminal_to_obey():
    assert printable_lines("a\x1b[2J\r\x9b\u202eé\nb") == "a [2J   é\nb"
