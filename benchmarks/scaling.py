"""How each step's and command's time and memory grow, through the command line and `docker run`.

Run as `python -m benchmarks.scaling [SIZE...] [--tag TAG | --no-docker]`, after `make images`. Each size
starts from last week's release, and takes this week's register through the steps. It starts a PostgreSQL
server of its own, which does not flush to disk.
"""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import click
import polars as pl

from benchmarks.measure import _METER, QUAYLINE, Contender, Cost, print_table, real_data, run_once
from quayline import __version__
from quayline.datasets.rppr import DATASET, FIRST_DAY
from quayline.demo.sources.rppr import HEADER
from tests.support.postgres import Postgres, serve

WEEKS = 3 * 52
SIZES = {
    "small": "100 rows",
    "real": "The real register",
    "tenfold": "Ten times the real register",
    "history": f"100 rows, after {WEEKS} weekly releases",
}
FIELDS = ["date", "address", "county", "eircode", "price", "below", "vat", "kind", "size"]
EIRCODE_LETTERS = "0123456789ACDEFHKNPRTVWXY"
# No image holds all that `run` and `diff` import.
IMAGES = {step.name: step.name for step in DATASET.steps} | {
    "search": "enrich",
    "status": "fetch",
    "prune": "fetch",
}
# One process for all the weeks, since starting Python would take most of the time.
PUBLISH_EACH = """
import sys
from quayline.cli import build_cli
for source in sys.argv[2:]:
    build_cli().main(["run", "rppr", "--source", source, "--data-dir", sys.argv[1]], standalone_mode=False)
"""


def real_rows() -> pl.DataFrame:
    with zipfile.ZipFile(real_data() / "register" / "PPR-ALL.zip") as archive:
        content = io.BytesIO(archive.read("PPR-ALL.csv"))
    return pl.read_csv(content, encoding="cp1252", infer_schema=False, new_columns=FIELDS)


def twin(rows: pl.DataFrame, number: int) -> pl.DataFrame:
    """Like sales of other homes: the street's name, the Eircode and the day all differ."""
    day = pl.col("date").str.to_date("%d/%m/%Y") - pl.duration(days=number)
    # The first word after a house number, or else the first of all.
    name = r"^(.*?\d\S* +[A-Za-z]{3}|[^ ,]*)"
    others = EIRCODE_LETTERS[number:] + EIRCODE_LETTERS[:number]
    return rows.with_columns(
        date=day.clip(FIRST_DAY).dt.strftime("%d/%m/%Y"),
        address=pl.col("address").str.replace(name, "${1}" + "BDFGKLMNPR"[number] + "O"),
        eircode=pl.col("eircode").str.head(3)
        + pl.col("eircode").str.slice(3).str.replace_many(list(EIRCODE_LETTERS), list(others)),
    )


def tenfold(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for part in rows.iter_slices(10_000):
        yield part
        yield from (twin(part, number) for number in range(1, 10))


def week_before(rows: pl.DataFrame) -> pl.DataFrame:
    """Lacks the newest 0.15% of the sales, and has one price in 13,000 that is later corrected."""
    is_corrected = pl.int_range(pl.len()) % 13_000 == 0
    price = pl.when(is_corrected).then(pl.col("price").str.replace(r"\.00$", ".50")).otherwise("price")
    return rows[: int(len(rows) * 0.9985)].with_columns(price)


def write_zip(path: Path, parts: Iterable[pl.DataFrame]) -> Path:
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("PPR-ALL.csv", "w") as file,
    ):
        file.write(f"{HEADER}\n".encode("cp1252"))
        for part in parts:
            file.write(part.write_csv(include_header=False, quote_style="always").encode("cp1252"))
    return path


def registers(size: str, rows: pl.DataFrame, folder: Path) -> list[Path]:
    """The weeks' files, oldest first."""
    if size in ("small", "history"):
        rows = rows.gather_every(len(rows) // 100).head(100)
    weeks = [week_before(rows), rows]
    if size == "history":
        # Each week corrects the first sale's price.
        prices = (pl.lit(f"€{100 + week},000.00") for week in range(1, WEEKS))
        weeks = [weeks[0][:1].with_columns(price=price).vstack(weeks[0][1:]) for price in prices] + weeks
    return [
        write_zip(folder / f"week-{number}.zip", tenfold(week) if size == "tenfold" else [week])
        for number, week in enumerate(weeks)
    ]


def default_memory_mib() -> int:
    """Read from the launchers' source, since importing it needs Airflow."""
    source = (Path(__file__).parents[1] / "airflow/dags/launchers/base.py").read_text()
    return int(re.search(r'"QUAYLINE_STEP_MEMORY_MIB"\) or (\d+)', source)[1])


@dataclass(frozen=True)
class Runner:
    """Runs a command on a data folder: in its image if there is a `tag`, or else on the command line."""

    data: Path
    env: dict[str, str]
    tag: str | None

    def __call__(self, *arguments: str | Path) -> Cost | None:
        if self.tag and arguments[0] not in IMAGES:
            return None
        name = f"{'docker run' if self.tag else 'quayline'} {arguments[0]}"
        command = [*QUAYLINE, *arguments, "--data-dir", self.data]
        cost = (
            self._in_image(name, arguments) if self.tag else run_once(Contender(name, command, env=self.env))
        )
        print(
            f"{name}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} CPU s, {cost.megabytes:.0f} MB",
            file=sys.stderr,
        )
        return cost

    def _in_image(self, name: str, arguments: tuple[str | Path, ...]) -> Cost:
        folder, figures = self.data.parent, self.data.parent / "figures"
        command = [
            *("docker", "run", "--rm", "--pull=never", f"--memory={default_memory_mib()}m", "--read-only"),
            *("--tmpfs=/tmp:size=64m", "--cap-drop=ALL", f"--user={os.getuid()}:{os.getgid()}"),
            *(f"--volume={self.data}:/data", f"--volume={folder}:{folder}"),
            *(["--network=host", "--env", *self.env] if arguments[0] == "load" else ["--network=none"]),
            *("--entrypoint=python", f"quayline/{IMAGES[arguments[0]]}:{self.tag}"),
            # The engine is the step's parent, so its CPU time and memory are measured inside.
            *("-S", "-c", _METER, figures, "python", "-m", "quayline", *arguments),
        ]
        outside = run_once(Contender(name, command, env=self.env))
        _, cpu_seconds, kibibytes = map(float, figures.read_text().split())
        return replace(outside, cpu_seconds=cpu_seconds, megabytes=kibibytes * 1024 / 1e6)


def measure_week(run: Runner, register: Path) -> dict[str, Cost | None]:
    last_week = (run.data / "releases/rppr/latest").resolve().name
    return {
        "load, into an empty database": run("load", "rppr"),
        "fetch": run("fetch", "rppr", "--source", register),
        **{step.name: run(step.name, "rppr") for step in DATASET.steps[1:]},
        "run, source unchanged": run("run", "rppr", "--source", register),
        "search": run("search", "main street"),
        "diff": run("diff", last_week, "latest"),
        "status": run("status"),
        "prune": run("prune", "--keep=1"),
    }


def cells(cost: Cost | None) -> list[str]:
    return [f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", f"{cost.megabytes:.0f}"] if cost else [""] * 3


def measure_size(size: str, rows: pl.DataFrame, server: Postgres, tags: list[str | None]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        *earlier, last_week, this_week = registers(size, rows, folder)
        start = folder / "start"
        if earlier:
            run_once(Contender("the earlier weeks", [sys.executable, "-c", PUBLISH_EACH, start, *earlier]))
        whole = Runner(start, {}, None)("run", "rppr", "--source", last_week)
        if (releases := len(list(start.glob("releases/rppr/[0-9]*")))) != len(earlier) + 1:
            sys.exit(f"{len(earlier) + 1} weeks made {releases} releases.")
        columns = []
        for tag in tags:
            data = Path(shutil.copytree(start, folder / "data", symlinks=True))
            # Or a step's own flushes would wait for the copy.
            os.sync()
            with server.database() as database:
                costs = measure_week(Runner(data, database.env, tag), this_week)
            columns.append({"run, last week's, without load": None if tag else whole} | costs)
            shutil.rmtree(data)
    ways = ["Docker" if tag else "Command line" for tag in tags]
    print_table(
        SIZES[size],
        ["", *(title for way in ways for title in (f"{way}: s", "CPU s", "Peak MB"))],
        [[work, *(cell for costs in columns for cell in cells(costs[work]))] for work in columns[0]],
    )


@click.command(help=__doc__)
@click.argument("sizes", nargs=-1, type=click.Choice(list(SIZES)))
@click.option("--tag", default=__version__, show_default=True, help="The images' tag.")
@click.option("--no-docker", is_flag=True, help="Measure only the command line.")
def main(sizes: tuple[str, ...], tag: str, no_docker: bool) -> None:
    if not no_docker:
        inspect = ["docker", "image", "inspect", *(f"quayline/{image}:{tag}" for image in IMAGES.values())]
        if not shutil.which("docker") or subprocess.run(inspect, capture_output=True).returncode:
            sys.exit(f"Docker or an image is missing. Run `make images TAG={tag}`, or pass --no-docker.")
        print(f"Containers are limited to {default_memory_mib()} MiB. Each figure is from one run.\n")
    rows = real_rows()
    with serve() as server:
        for size in sizes or SIZES:
            measure_size(size, rows, server, [None] if no_docker else [tag, None])


if __name__ == "__main__":
    main()
