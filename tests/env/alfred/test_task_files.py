import pytest

from pokegym_env.alfred.tasks import Split

from .homes import write_task


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_task_that_was_edited_on_windows_keeps_its_words(tmp_path, encoding):
    file = write_task(tmp_path, "trial_1")
    file.write_text(file.read_text().replace("Another's", "José\u2019s"), encoding, newline="\r\n")
    assert Split(tmp_path).load("trial_1").instruction(1, with_steps=False) == "José\u2019s words."
