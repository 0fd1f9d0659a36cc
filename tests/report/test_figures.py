"""What the page shows, against SQL on the release's own sales."""

import re

import duckdb
import pytest

from tests.support.browser import drawn, opened
from tests.support.cli import Quayline

LAST_YEAR = "date_of_sale >= '2025-02-01' and date_of_sale < '2026-02-01'"
YEAR_BEFORE = "date_of_sale >= '2024-02-01' and date_of_sale < '2025-02-01'"
MONTH = "strftime(date_of_sale, '%b %Y')"
QUARTER = "'Q' || quarter(date_of_sale) || ' ' || year(date_of_sale)"
MEDIAN = "median(price_incl_vat_eur)"


def by(release, key, value, where="true"):
    sql = f"select {key}, {value} from read_parquet(?) where is_market_sale and {where} group by 1"
    with duckdb.connect() as connection:
        return dict(connection.execute(sql, [str(release / "sales.parquet")]).fetchall())


def present(series):
    return {label: value for label, value in series.items() if value}


def column(page, table, number):
    entry = f"[row.dataset.key ?? row.cells[0].innerText, +row.cells[{number}].dataset.value]"
    return dict(page.locator(f"#{table} tbody tr:visible").evaluate_all(f"rows => rows.map(row => {entry})"))


def to_the_euro(medians):
    return pytest.approx(medians, abs=0.501)


@pytest.fixture
def page(browser, generated):
    with opened(browser, generated / "report.html") as page:
        yield page


@pytest.mark.parametrize(("place", "where"), [("6 Irish counties", "true"), ("Cork", "county = 'Cork'")])
def test_charts_and_headline_are_of_the_chosen_place(page, generated, place, where):
    page.get_by_label("Place").select_option(label=place)
    assert present(drawn(page, "median")[place]) == to_the_euro(by(generated, MONTH, MEDIAN, where))
    for name, kind in (("New", f"{where} and is_new"), ("Second-hand", f"{where} and not is_new")):
        assert present(drawn(page, "volume")[name]) == by(generated, MONTH, "count(*)", kind)
        assert present(drawn(page, "kinds")[name]) == to_the_euro(by(generated, QUARTER, MEDIAN, kind))

    now, before = (by(generated, 0, MEDIAN, f"{where} and {year}")[0] for year in (LAST_YEAR, YEAR_BEFORE))
    assert page.locator(".lede:visible").inner_text().strip() == (
        f"The median home in {place} sold for €{now:,.0f} in the 12 months to January 2026, "
        f"up {now / before - 1:.1%} on the year before."
    )


def test_tables_of_counties_areas_and_districts(page, generated):
    assert column(page, "counties", 1) == to_the_euro(by(generated, "county", MEDIAN, LAST_YEAR))
    placed = f"{LAST_YEAR} and area_key is not null"
    assert column(page, "area-table", 1) == to_the_euro(by(generated, "area_key", MEDIAN, placed))
    assert column(page, "area-table", 3) == by(generated, "area_key", "count(*)", placed)
    inferred = by(generated, "area_key", "avg((area_source = 'inferred')::int)", placed)
    assert column(page, "area-table", 4) == pytest.approx(inferred, abs=0.001)
    districts = by(generated, "area_name", MEDIAN, f"{placed} and area_key like 'D%'")
    assert column(page, "districts", 1) == to_the_euro(districts)

    sources = by(generated, "area_source", "count(*)", LAST_YEAR)
    said = f"{sources['filed']:,} had their area filed and {sources['inferred']:,} inferred"
    assert said in page.locator("#inferred").inner_text()


def test_areas_follow_the_place_the_search_and_the_sort(page):
    page.get_by_label("Place").select_option(label="Cork")
    assert set(column(page, "area-table", 1)) == {"P25", "P51"}
    for typed, keys in {"enn": {"V95", "F92"}, "w91 x2y3": {"W91"}, "d4": {"D04"}, "nowhere": set()}.items():
        page.get_by_label("Find").fill(typed)
        assert set(column(page, "area-table", 1)) == keys
    assert "No such area" in page.locator("#area-count").inner_text()

    for is_falling in (True, False):
        page.locator("#counties").get_by_role("button", name="Sales").click()
        counts = list(column(page, "counties", 3).values())
        assert counts == sorted(counts, reverse=is_falling)


def test_the_index_follows_the_markets_known_growth(page):
    indexes = drawn(page, "index")
    assert list(indexes) == ["6 Irish counties", "Dublin"]
    for index in indexes.values():
        assert index["Q1 2019"] == 100
        assert index["Q1 2025"] == pytest.approx(100 * 1.06**6, rel=0.02)
    assert indexes["Dublin"] != indexes["6 Irish counties"]


def test_months_still_filling_and_thin_samples_are_marked(page, generated):
    page.get_by_label("Place").select_option(label="Clare")
    page.locator("#median summary").click()
    rows = dict(row.split("\t")[:2] for row in page.locator("#median tbody tr").all_inner_texts())
    assert [month for month, text in rows.items() if "still filling" in text] == ["Mar 2026", "Feb 2026"]
    counts = by(generated, MONTH, "count(*)", "county = 'Clare'")
    thin = {month: int(found[1]) for month, text in rows.items() if (found := re.search(r"only (\d+)", text))}
    assert thin == {month: count for month, count in counts.items() if count < 30}
    assert 0 < len(thin) < len(counts)


def test_the_real_register(browser, real_data, tmp_path):
    quayline = Quayline(tmp_path)
    quayline("run", "rppr", "--source", real_data / "register/PPR-ALL.zip")
    release = tmp_path / "releases/rppr/latest"
    assert (release / "report.html").stat().st_size < 3_000_000
    with opened(browser, release / "report.html") as page:
        assert drawn(page, "median")["Ireland"] == to_the_euro(by(release, MONTH, MEDIAN))
        assert column(page, "counties", 1) == to_the_euro(by(release, "county", MEDIAN, LAST_YEAR))
        assert len(column(page, "districts", 1)) == 22
