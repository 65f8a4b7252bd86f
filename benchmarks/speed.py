"""The table of the city's speed, against its peers and its aims. It takes about a quarter of an hour.

make benchmark
"""

import batch
import runs
import steps


def main() -> None:
    rows = [
        (
            "Batch of 16 on one task at 160x120, against ViZDoom",
            "1.0",
            batch.one_task_against_doom((160, 120), "fast"),
        ),
        ("The endless training split at 64x64, against that ViZDoom", "0.5", batch.training_against_doom()),
        (f"num_tasks={batch.POOL}, against one fixed task", "0.8", batch.pool_against_one_task()),
        ("Two threads against one, by the clock", "1.7", batch.two_threads_against_one()),
    ]
    small, large = steps.three_views_against_miniworld()
    rows += [
        ("Three views at 160x120, against MiniWorld's one, anti-aliasing off", "1.5", small),
        ("The same at 640x360", "1.2", large),
        (
            f"The time of a one-episode run and its report, against {runs.RELEASE}",
            "0.5",
            runs.one_episode_against_release(),
        ),
    ]
    print(f"\n{'':68}{'Aim':8}Measured")
    for name, aim, ratio in rows:
        print(f"{name:68}{aim:8}{ratio}")
    worker, alone = (runs.learner_megabytes(reads_frames=True, workers=count) for count in (2, 1))
    name = "A learner's worker at the default resolution"
    print(f"{name:68}{'300 MB':8}{worker:.0f} MB; {alone:.0f} MB with the whole command in one process")


if __name__ == "__main__":
    main()
