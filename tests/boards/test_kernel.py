import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import game_envs


@pytest.mark.slow
def test_compiled_code_does_not_outlive_a_change_to_a_helper_in_another_file(tmp_path):
    package = shutil.copytree(
        Path(game_envs.__file__).parent, tmp_path / "game_envs", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "caller.py").write_text(
        "from game_envs.helper import helper\nfrom game_envs.kernel import kernel\n"
        "@kernel\ndef caller():\n    return helper()\n"
    )
    for answer in ("1", "22"):
        (package / "helper.py").write_text(
            f"from game_envs.kernel import kernel\n@kernel\ndef helper():\n    return {answer}\n"
        )
        command = sys.executable, "-c", "from game_envs.caller import caller; print(caller())"
        assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == answer


@pytest.mark.slow
def test_another_process_can_reload_the_cats_search():
    board = np.diag([0, 0, 2, 0, 0]).tolist()
    expected = game_envs.measure("CircleCat-v0", [(board, 1)])
    script = f"import game_envs; print(game_envs.measure('CircleCat-v0', [({board}, 1)]))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == str(expected)
