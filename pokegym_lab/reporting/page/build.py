"""Writing the report, and the tables and figures for a paper."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pokegym_agents.report import Section
from pokegym_lab.analysis.result_set import ResultSet
from pokegym_lab.analysis.verdicts import as_table
from pokegym_lab.data_urls import data_url, pack
from pokegym_lab.experiment.sweep import format_value
from pokegym_lab.reporting import notes
from pokegym_lab.reporting.exports import PAGE, folder_for, to_csv
from pokegym_lab.reporting.page import replays
from pokegym_lab.reporting.page.templates import render
from pokegym_lab.reporting.render.styles import Styles, styles_for
from pokegym_lab.reporting.render.write_tables import to_latex, to_markdown
from pokegym_lab.reporting.sections import sections_of
from pokegym_lab.reporting.tables import exclusion_table
from pokegym_lab.storage.files import write_whole
from pokegym_lab.storage.settings import EPISODES, SEED, TASK, Scope
from pokegym_lab.storage.trial_folder import TrialFolder

_PREAMBLE = "% In the preamble: \\usepackage{booktabs,adjustbox}\n"


def write_report(
    results: ResultSet, out: Path, baseline: str | None = None, figures: Sequence[str] = ()
) -> None:
    """Write the page, tables.md and tables.tex. `figures` names any formats to draw each figure in."""
    labels = [*results.agents, *results.people, *_other_series(results)]
    styles = styles_for(labels, results.privileged, results.people, results.controls)
    names = {agent: style.label for agent, style in styles.items()}
    chapters = {env: list(sections_of(results, env, baseline, names)) for env in results.envs}
    headings = {env: notes.heading(results, env) for env in results.envs}
    tables = [
        (table, about)
        for env, sections in chapters.items()
        for about in [" ".join([f"{headings[env][0]}.", *notes.cautions(results, env)])]
        for section in sections
        for table in section.tables
    ]
    exports = {
        "tables.md": "\n".join(to_markdown(*each) for each in tables),
        "tables.tex": "\n".join([_PREAMBLE, *(to_latex(*each) for each in tables)]),
    }
    for name, text in exports.items():
        write_whole(out / name, text)
    exports |= {
        "verdicts.csv": to_csv(as_table(results.verdicts)),
        "summary.csv": to_csv(results.summary()),
        "differences.csv": to_csv(results.differences(baseline)),
    }
    folders = [run.folder.path for run in results.runs] + [study.folder.path for study in results.studies]
    taken = replays.take_sample(results)
    page = render(
        "report.html",
        results=results,
        name=", ".join(folder.resolve().name for folder in folders),
        chapters=chapters,
        headings=headings,
        styles=styles,
        sample=taken,
        listed=pack(replays.list_episodes(results, taken, out)),
        most_listed=replays.MOST_LISTED,
        turnout=notes.turnout(results),
        exclusions=exclusion_table(results.participants),
        settings=list(_settings(results)),
        downloads={
            name: data_url(text.encode(), "text/plain;charset=utf-8") for name, text in exports.items()
        },
    )
    write_whole(out / PAGE, page.encode(errors="replace"))
    for env, sections in chapters.items() if figures else ():
        _write_figures(env, sections, styles, folder_for(env, results, out) / "figures", figures)


def _other_series(results: ResultSet) -> list[str]:
    """Return the labels in agents' own charts that are not the names of agents."""
    figures = (figure for own in results.agent_sections.values() for each in own for figure in each.figures)
    labels = (series.label for figure in figures for chart in figure.charts for series in chart.series)
    return [label for label in dict.fromkeys(labels) if label not in results.agents]


def _write_figures(
    env: str, sections: Sequence[Section], styles: Styles, out: Path, kinds: Sequence[str]
) -> None:
    from pokegym_lab.reporting.render.draw_figures import draw_figure

    for name, _, caption, charts in (figure for section in sections for figure in section.figures):
        for kind in kinds:
            write_whole(out / f"{name}.{kind}", draw_figure(f"{env}. {caption}", charts, styles, kind))


def _settings(results: ResultSet) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield a title and the settings of each run, game, agent and study. A model's address is left out."""
    for run in results.runs:
        record = run.record
        plan = {"learning episodes": record.episodes, "trials": record.trials, "seed": record.seed}
        tasks = {f"tasks of {env}": len(each.tasks) for env, each in record.envs.items() if any(each.tasks)}
        yield f"Run {run.folder.path.resolve().name}", _formatted(plan | tasks | record.versions)
    for env, family in results.families.items():
        if rules := family.game_settings():
            yield f"Rules of {env}", _formatted(rules)
    finished = results.trials[results.trials["status"] != "unfinished"].drop_duplicates(["env", "agent"])
    for trial in finished.to_dict("records"):
        stored = TrialFolder(Path(trial["folder"])).read_record()
        own = {
            key.name if key.scope == Scope.AGENT_SETTING else str(key): value
            for key, value in (stored.settings if stored else {}).items()
            if key not in (EPISODES, SEED, TASK) and not key.name.endswith("base_url")
            if trial["model"] or trial["pilot"] or not key.is_about_backbone
        }
        title = f"{trial['agent']} on {trial['env']}" if len(results.envs) > 1 else trial["agent"]
        yield title, _formatted(own)
    for study in results.studies:
        shown = study.record.model_dump(include={"label", "games", "seed", "question", "admit"})
        shown |= study.record.options | {"pokegym-env": study.record.version}
        yield f"Study {study.folder.path.resolve().name}", _formatted(shown)


def _formatted(settings: dict[str, Any]) -> dict[str, str]:
    return {key: format_value(value) for key, value in settings.items()}
