"""Writing the report, and the tables and figures for a paper."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from game_envs.catalog import is_board_game
from pokegym_lab.boards.look import game_of
from pokegym_lab.lineup import spell_value
from pokegym_lab.page import sample
from pokegym_lab.page.chapter import Chapter
from pokegym_lab.page.markup import to_latex, to_markdown
from pokegym_lab.page.packing import data_url, pack
from pokegym_lab.page.tables import Styles, exclusion_table
from pokegym_lab.page.templates import render
from pokegym_lab.reporting import notes
from pokegym_lab.reporting.charts import draw_sheet, styles_for
from pokegym_lab.reporting.corpus import Corpus
from pokegym_lab.reporting.csv_files import folder_for
from pokegym_lab.reporting.frames import to_csv
from pokegym_lab.stored.changes import is_about_backbone
from pokegym_lab.stored.files import write_whole
from pokegym_lab.stored.trial_folder import TrialFolder

PAGE = "report.html"
_PREAMBLE = "% In the preamble: \\usepackage{booktabs,adjustbox}\n"


def write_report(corpus: Corpus, out: Path, baseline: str | None = None, figures: Sequence[str] = ()) -> None:
    """Write the page, tables.md and tables.tex. `figures` names any formats to draw each figure in."""
    privileged = set(corpus.trials.loc[corpus.trials["privileged"].astype(bool), "agent"])
    styles = styles_for([*corpus.agents, *corpus.people], privileged, corpus.people)
    chapters = [Chapter(corpus, env, baseline, styles) for env in corpus.envs]
    tables = [
        (table, about)
        for each in chapters
        for about in [" ".join([f"{each.heading[0]}.", *notes.cautions(corpus, each.env)])]
        for part in each.parts
        for table in part.tables
    ]
    exports = {
        "tables.md": "\n".join(to_markdown(*each) for each in tables),
        "tables.tex": "\n".join([_PREAMBLE, *(to_latex(*each) for each in tables)]),
    }
    for name, text in exports.items():
        write_whole(out / name, text)
    exports |= {
        "summary.csv": to_csv(corpus.summary()),
        "differences.csv": to_csv(corpus.differences(baseline)),
    }
    folders = [run.folder.path for run in corpus.runs] + [study.folder.path for study in corpus.studies]
    taken = sample.take_sample(corpus)
    page = render(
        "report.html",
        corpus=corpus,
        name=", ".join(folder.resolve().name for folder in folders),
        chapters=chapters,
        styles=styles,
        sample=taken,
        listed=pack(sample.list_episodes(corpus, taken, out)),
        most_listed=sample.MOST_LISTED,
        turnout=notes.turnout(corpus),
        exclusions=exclusion_table(corpus.participants),
        settings=list(_settings(corpus)),
        downloads={
            name: data_url(text.encode(), "text/plain;charset=utf-8") for name, text in exports.items()
        },
    )
    write_whole(out / PAGE, page.encode(errors="replace"))
    for chapter in chapters:
        _write_figures(chapter, styles, folder_for(chapter.env, corpus, out) / "figures", figures)


def _write_figures(chapter: Chapter, styles: Styles, out: Path, kinds: Sequence[str]) -> None:
    for sheet in (sheet for part in chapter.parts for sheet in part.sheets):
        for kind in kinds:
            title = f"{chapter.env}. {sheet.caption}"
            write_whole(out / f"{sheet.name}.{kind}", draw_sheet(title, sheet.charts, styles, kind))


def _settings(corpus: Corpus) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield a title and the settings of each run, game, agent and study. A model's address is left out."""
    for run in corpus.runs:
        record = run.record
        plan = {"learning episodes": record.episodes, "trials": record.trials, "seed": record.seed}
        tasks = {f"tasks of {env}": len(each.tasks) for env, each in record.envs.items() if any(each.tasks)}
        yield f"Run {run.folder.path.resolve().name}", _spelt(plan | tasks | record.versions)
    for env in filter(is_board_game, corpus.envs):
        yield f"Rules of {env}", _spelt(game_of(env, corpus.envs[env].options).model_dump())
    finished = corpus.trials[corpus.trials["status"] != "unfinished"].drop_duplicates(["env", "agent"])
    for trial in finished.to_dict("records"):
        stored = TrialFolder(Path(trial["folder"])).read_record()
        own = {
            key.removeprefix("agent setting "): value
            for key, value in (stored.settings if stored else {}).items()
            if key not in ("episodes", "seed", "task") and not key.endswith("base_url")
            if trial["model"] or trial["pilot"] or not is_about_backbone(key)
        }
        yield f"{trial['agent']} on {trial['env']}" if len(corpus.envs) > 1 else trial["agent"], _spelt(own)
    for study in corpus.studies:
        shown = study.record.model_dump(include={"label", "games", "seed", "question", "admit"})
        yield (
            f"Study {study.folder.path.resolve().name}",
            _spelt(shown | study.record.options | {"pokegym-env": study.record.version}),
        )


def _spelt(settings: dict[str, Any]) -> dict[str, str]:
    return {key: spell_value(value) for key, value in settings.items()}
