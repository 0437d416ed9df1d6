"""The command, from files to an exit code."""

import json
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skhomog._cli import _jobs, _progress, _state, main
from skhomog._cli._parser import build_parser


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def orders(rng):
    def draw(n=200):
        table = {"id": range(n), "price": rng.lognormal(4, 1, n).round(2)}
        table |= {"shop": rng.choice(["north", "Malm\xf6"], n), "paid": rng.random(n) < 0.5}
        return pd.DataFrame(table)

    return draw


@pytest.fixture
def old(orders):
    table = orders()
    table.to_csv("old.csv", index=False)
    return table


@pytest.fixture
def run(capsys):
    def call(command):
        try:
            code = main(command.split())
        except SystemExit as stop:
            code = stop.code
        printed = capsys.readouterr()
        return code, " ".join(printed.out.split()) or printed.err

    return call


@pytest.fixture
def state(run, orders):
    orders(4000).assign(day=np.arange(4000) // 200).to_csv("reference.csv", index=False)
    assert run("monitor start state reference.csv --periods day --exclude id")[0] == 0
    return Path("state")


def periods_in(state):
    return sorted(pickle.loads(state.read_bytes()).history_["period"])


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("new.tsv", lambda x, name: x.to_csv(name, sep="\t", index=False)),
        ("new.csv.gz", lambda x, name: x.to_csv(name, index=False)),
        ("new[1].csv", lambda x, name: x.to_csv(name, sep=";", decimal=",", index=False)),
        (
            "new.csv",
            lambda x, name: (
                x.rename(columns=" {} ".format)
                .rename(columns=str.upper)
                .to_csv(name, index=False, encoding="utf-8-sig")
            ),
        ),
        (
            "new.csv",
            lambda x, name: Path(name).write_text(f"Orders\n{x.to_csv(index=False)},,,\n", "utf-8"),
        ),
        ("new.csv", lambda x, name: x.astype({"id": float}).to_csv(name)),
        (
            "new.parquet",
            lambda x, name: x.sample(frac=1).assign(shop=x.shop + " ").to_parquet(name),
        ),
        ("new.parquet", lambda x, name: x.astype({"price": np.float32}).to_parquet(name)),
        ("new.jsonl", lambda x, name: x.to_json(name, orient="records", lines=True)),
    ],
)
def test_how_a_table_is_saved_makes_no_difference(run, old, name, save):
    save(old[::-1].reset_index(drop=True), name)
    code, text = run(f"compare old.csv {name} --key ID --tolerance 0")
    assert (code, text.partition(".")[0]) == (
        0,
        "Within the tolerance of 0%: every record matches, of 200",
    )


def test_each_file_may_have_its_own_encoding_and_title(run, old):
    Path("new.csv").write_text(f"Orders,,,\n{old.to_csv(index=False)}", "cp1252")
    options = "--encoding utf-8 --encoding cp1252 --skip 0 --skip 1"
    assert run(f"compare old.csv new.csv --key id {options}")[0] == 0


def test_json_keeps_its_text_and_its_digits(run):
    for name, last in ("old.jsonl", 3), ("new.jsonl", 4):
        Path(name).write_text(
            f'{{"id": 1, "code": "10-01-15", "n": 1234567890123456789012{last}}}\n'
        )
    code, text = run("compare old.jsonl new.jsonl --key id")
    assert (code, "n changed" in text, "code changed" in text) == (1, True, False)


def test_a_format_makes_no_difference_between_samples_or_batches(run, orders, rng):
    def draw(n):
        return (
            orders(n)
            .assign(
                stars=rng.integers(1, 4, n), note=[*["x"] * (n // 2000), *[None] * (n - n // 2000)]
            )
            .drop(columns="id")
        )

    draw(2000).to_csv("reference.csv", index=False)
    run("monitor start state reference.csv")
    draw(300).astype({"stars": float}).to_parquet("new.parquet")
    draw(300).astype({"stars": float}).drop(columns="note").to_json(
        "new.jsonl", orient="records", lines=True
    )
    assert run("compare reference.csv new.parquet --tolerance 0.3")[0] == 0
    assert [run(f"monitor update state new.{x}")[0] for x in ("parquet", "jsonl")] == [0, 0]


def test_a_difference_is_printed_and_written(run, old):
    old.assign(price=old.price.astype(object).mask(old.id == 7, "#DIV/0!"))[
        ["price", "id", "shop", "paid"]
    ].to_csv("new.csv", index=False)
    code, text = run("compare old.csv new.csv --key id --json out.json --html out.html")
    assert (code, "From old.csv to new.csv" in text) == (1, True)
    (change,) = json.loads(Path("out.json").read_text())["records"]["changed"]
    assert change == {"key": "7", "column": "price", "a": str(old.price[7]), "b": "#DIV/0!"}
    assert "#DIV/0!" in Path("out.html").read_text()
    assert run("compare old.csv new.csv --key id --tolerance 0 --tolerance price=1%")[0] == 0


@pytest.mark.parametrize(
    ("factor", "options", "code", "words"),
    [
        (1, "", 0, "no evidence"),
        (3, "", 1, "from old.csv to new.csv"),
        (3, "--exclude price", 0, "no evidence"),
        (1, "--tolerance 0.05", 1, "Undecided"),
        (1, "--given shop --independent", 0, "given 'shop'"),
    ],
)
def test_samples_are_tested_without_a_key(run, old, orders, factor, options, code, words):
    orders().eval(f"price = {factor} * price").round(2).to_csv("new.csv", index=False)
    found, text = run(f"compare old.csv new.csv --exclude id {options}")
    assert (found, words in text) == (code, True)


@pytest.mark.parametrize(
    ("command", "content", "words"),
    [
        ("compare old.csv gone.csv", b"", "gone.csv: No such file"),
        ("compare old.csv bad.csv", b"id,price,shop,paid\n", "bad.csv"),
        ("compare old.csv bad.csv", b"Orders,,,\nid,price,shop,paid\n1,2,x,y\n", "--skip"),
        ("compare old.csv bad.csv", b"id,price,shop,paid\n1,2,\xf6,y\n", "--encoding"),
        (
            "compare old.csv bad.csv",
            b"id,price,shop,paid\n1,2,x,y\n2,3,x,y,z\n3,4,x,y\n",
            "bad.csv: ",
        ),
        ("compare bad.csv bad.csv", b"x,y\n" + b"1,2\n" * 9 + b"1,2,3\n", "Line 11 has more cells"),
        ("compare old.csv bad.csv", b"", "bad.csv: It is empty"),
        ("monitor start state bad.csv", b"x,y\n1,2\n" * 2, "header is repeated"),
        ("compare bad.csv bad.csv", b"x,y\n1,2\n" + b"1,2,3\n" * 9, "Line 3 has more cells"),
        ("compare bad.csv bad.csv", b'x\ty\tz\n1\t"a\t1\n2\tb"\t2\n3\tc\t3\n', "--no-quotes"),
        ("compare old.csv bad.json", b'{"id": {"0": 1, "1": 2}}', "Line 1 is not one record"),
        ("compare old.csv old.csv --tolerance price=0.1", b"", "--tolerance 5%"),
        ("monitor start gone/state old.csv --exclude id", b"", "gone: No such file"),
        ("compare old.csv bad.parquet", b"no table", "bad.parquet: "),
        ("compare old.csv bad.xlsx", b"PK", "Save it as CSV"),
        ("compare old.csv old.csv --key di", b"", "no column 'di'"),
        ("compare old.csv old.csv --tolerance x", b"", "no share"),
        ("compare old.csv old.csv --json old.csv", b"", "uses that file"),
        ("monitor update bad.csv old.csv", b"id\n", "bad.csv: It does not open"),
        ("monitor start bad.csv old.csv --exclude id", b"id\n", "exists already"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(run, old, command, content, words):
    for name in "bad.csv", "bad.json", "bad.parquet", "bad.xlsx":
        Path(name).write_bytes(content)
    before = {x: x.read_bytes() for x in Path().iterdir()}
    code, text = run(command)
    assert (code, text.count("\n")) == (2, 1)
    assert words in text
    assert before == {x: x.read_bytes() for x in before}


def test_a_monitor_runs_from_start_to_page(run, state, orders):
    orders().rename(columns=str.title).to_csv("calm.csv", index=False)
    assert run("monitor update state calm.csv --period 2026-03-01")[0] == 0
    for day, code in (2, 1), (2, 1), (3, 0):
        orders().assign(shop="web").to_parquet("new.parquet")
        assert run(f"monitor update state new.parquet --period 2026-03-0{day} --json s")[0] == code
        assert json.loads(Path("s").read_text())["columns"] == ["shop"] * code
        assert run("monitor accept state")[0] == 0
    assert periods_in(state) == ["2026-03-01", "2026-03-02", "2026-03-03"]
    assert run("monitor page state --html page.html")[0] == 0
    assert "2026-03-02" in Path("page.html").read_text()


@pytest.mark.parametrize("option", ["--periods day", "--exclude day"])
def test_a_monitor_starts_from_a_file_a_day(run, orders, option):
    names = [f"{day}.csv" for day in range(1, 22)]
    for day, name in enumerate(names, 1):
        table = orders().assign(day=day, id=np.arange(200) + 200 * day)
        table["price"] *= 100 if day == 9 else 1
        (table.rename(columns=str.title) if day % 2 == 0 else table).to_csv(name, index=False)
    code, text = run(f"monitor start state {' '.join(names[:-1])} {option}")
    assert code == 0
    assert text.startswith("Watching 'id', 'price', 'shop' and 1 more, from 4,000 rows.")
    assert "period 9 is broken in 'price'" in text
    assert run(f"monitor update state {names[-1]}")[1].endswith("Nothing needs doing.")
    code, text = run("monitor update state 9.csv")
    assert (code, "'skhomog monitor accept state'" in text) == (1, True)


def test_jobs_at_once_lose_no_batch(state, old, monkeypatch):
    def load_slowly(path, load=_state.load_monitor):
        monitor = load(path)
        time.sleep(0.2)
        return monitor

    monkeypatch.setattr(_state, "load_monitor", load_slowly)
    parser = build_parser()
    jobs = [parser.parse_args(f"monitor update state old.csv --period {x}".split()) for x in "abc"]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(_jobs._update, jobs))
    assert periods_in(state) == [*"abc"]


KILLED = """
import os, pickle, sys
from skhomog._cli import main
def die(monitor, file):
    file.write(pickle.dumps(monitor)[:1000]), file.flush(), os._exit(9)
pickle.dump = die
main("monitor update state old.csv --period killed".split())
"""


def test_a_job_that_dies_while_it_writes_leaves_the_state_whole(run, state, old):
    run("monitor update state old.csv --period first")
    killed = subprocess.run([sys.executable, "-c", KILLED], capture_output=True)
    assert (killed.returncode, killed.stdout) == (9, b"")
    run("monitor update state old.csv --period next")
    assert periods_in(state) == ["first", "next"]


def test_help_imports_nothing_heavy_and_warns_of_pickles():
    command = [sys.executable, "-X", "importtime", "-m", "skhomog", "monitor", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "pickle" in result.stdout
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert imported & {"skhomog._cli", "sklearn", "numpy"} == {"skhomog._cli"}


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_work_shows_progress_on_a_terminal_alone(is_terminal, capsys, monkeypatch):
    monkeypatch.setattr(_progress, "_TICK", 0.05)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with _progress.step("Reading", "old.csv"):
        time.sleep(0.4)
    assert ("Reading old.csv [00:0" in capsys.readouterr().err) == is_terminal


def test_changes_dates_a_fault_and_exits_with_1(run, orders):
    table = orders(900).assign(Day=pd.date_range("2025-03-01", periods=30).repeat(30))
    table.to_csv("calm.csv", index=False)
    assert run("changes calm.csv --time day --alpha 0.01")[0] == 0
    table.loc[600:, "price"] *= 100
    table[::-1].to_csv("faulty.csv", index=False)
    code, text = run("changes faulty.csv --time day --alpha 0.01 --json out.json --html out.html")
    assert (code, text[:37]) == (1, "The rows changed once, at 2025-03-21 ")
    assert json.loads(Path("out.json").read_text())["changes"][0]["columns"][0]["column"] == "price"
    assert "<svg" in Path("out.html").read_text()
    code, text = run("changes faulty.csv --time shop")
    assert code == 2
    assert "faulty.csv: time holds" in text
