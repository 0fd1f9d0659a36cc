import pytest

from tests.enrich.invented import enriched, sale, street

KNOWN = [
    *street("Heron Park, Mallow, Co. Cork", "P51", 30),
    *street("Main Street, Mallow, Co. Cork", "P51"),
    *street("Main Street, Bantry, Co. Cork", "P75"),
    *street("Cnoc na Sí, Bantry, Co. Cork", "P75", 30),
    *street("Tern Road, Dublin 4", "D04", 30, "Dublin"),
    *street("Tern Road, Dublin 6W", "D6W", 30, "Dublin"),
]


def area(*sales):
    last = enriched(*KNOWN, *sales)[-1]
    return last["area_key"], last["area_name"], last["area_source"]


@pytest.mark.parametrize(
    ("asked", "key"),
    [
        (sale("99 HERON PK, MALLOW"), "P51"),
        (sale("Apt 4, cnoc na si"), "P75"),
        (sale("1 Unbuilt Meadow, Bantry"), "P75"),
        (sale("70 Main St, Bantry"), "P75"),
        (sale("70 Main St, Mallow"), "P51"),
        (sale("70 Tern Rd, Dublin 6w", county="Dublin"), "D6W"),
        (sale("70 Tern Rd, Dublin4", county="Dublin"), "D04"),
        (sale("99 Heron Park, Mallow", "A123456"), "P51"),
    ],
)
def test_a_sale_is_placed_by_sales_of_like_address(asked, key):
    assert area(asked)[::2] == (key, "inferred")


@pytest.mark.parametrize(
    "asked",
    [
        sale("70 Main Street"),
        sale("70 Main Street, Elsewhere, Co. Cork"),
        sale("70 Tern Road", county="Dublin"),
        sale("99 Heron Park, Mallow", county="Mayo"),
        sale("-"),
    ],
)
def test_an_unknown_or_ambiguous_address_gets_nulls(asked):
    assert area(asked) == (None, None, None)


def test_a_new_estate_is_placed_by_its_sales_that_name_the_town():
    townless = sale("1 The Way, Unbuilt Meadow")
    assert area(townless) == (None, None, None)
    with_town = [f"1 The {name}, Unbuilt Meadow, Bantry" for name in ("Way", "Rise", "Close")]
    assert area(*with_town, townless) == ("P75", "Bantry", "inferred")


def test_a_filed_key_stands_against_its_neighbours_within_the_county():
    assert area(sale("99 Heron Park, Mallow", "P75X999")) == ("P75", "Bantry", "filed")


def test_a_key_that_county_and_address_contradict_is_overruled_but_stays_filed():
    last = enriched(*KNOWN, sale("99 Heron Park, Mallow", "D04X999"))[-1]
    assert (last["area_key"], last["area_source"], last["routing_key"]) == ("P51", "inferred", "D04")


def test_a_stray_key_teaches_nothing_however_often_its_eircode_is_repeated():
    block = [sale(f"{n} Lone Mill, Farglen", "D04X999") for n in range(20)]
    assert area(*block, sale("50 Lone Mill, Farglen")) == (None, None, None)


def test_a_key_that_reaches_over_the_county_line_is_learnt():
    big = street("Wide Way, Limerick", "V94", 200, "Limerick")
    assert area(*big, *street("Border Row, Edgeton", "V94", 3), sale("9 Border Row, Edgeton"))[0] == "V94"


def test_a_small_file_has_its_filed_keys_and_nulls():
    rows = enriched(sale("1 Ash Road, Mallow, Co. Cork", "P51A001"), "2 Elm Road, Bantry, Co. Cork")
    assert [(row["area_key"], row["area_source"]) for row in rows] == [("P51", "filed"), (None, None)]
    assert enriched("2 Elm Road")[0]["area_key"] is None
    assert enriched(",")[0]["property_id"] is None
    assert enriched() == []
