"""What an episode counts as if its agent did not finish it."""

import pandas as pd

CAUSES = {
    "error": "crashed",
    "overflow": "context overflowed",
    "refusal": "prompt refused",
    "timeout": "timed out",
    "step_limit": "step limit reached",
    "quit": "ended by its wrapper",
    "death": "process died",
}
WORST = {"success": 0, "imr": 1, "gvd": -1, "gta": 0, "gcs": 0, "pw_gcs": 0}
BEST = {"success": 1, "gvd": 1, "gta": 1, "gcs": 1, "pw_gcs": 1}


def with_losses(episodes: pd.DataFrame) -> pd.DataFrame:
    """Give each failed episode the worst value of every measure that its environment has.

    A score has no bound in general, so its worst is the lowest of any episode in that environment.
    """
    has_failed = episodes["failure"] != ""
    if not has_failed.any():
        return episodes
    by_env = episodes.groupby("env")
    lowest = by_env["score"].transform("min")
    lowest = lowest.mask(episodes["score"].isna(), lowest.clip(upper=0))  # Its own may not have been stored.
    lost = {"score": episodes["score"].mask(has_failed, lowest)}
    for measure in WORST.keys() & set(episodes):
        applies = by_env[measure].transform("count") > 0
        lost[measure] = episodes[measure].mask(has_failed & applies, WORST[measure])
    return episodes.assign(**lost)
