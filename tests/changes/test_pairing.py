import pytest

from tests.support.register import new_home, sale

STAYS = sale(address="9 Other Lane, Athy", date="02/02/2020", price=123_000)


def kinds(changes):
    return [(row["change"], row["changed_columns"]) for row in changes]


@pytest.mark.parametrize(
    ("edit", "columns", "keeps_id"),
    [
        ({"date": "16/03/2023"}, "date_of_sale", False),
        ({"price": 300_000.01}, "price_eur", False),
        ({"county": "Meath"}, "county", False),
        ({"address": "1 Invented Park, Sallins"}, "address", False),
        ({"address": "11 Sample Road, Naas"}, "address", False),
        ({"address": "1 SAMPLE ROAD, NAAS"}, "address", True),
        ({"eircode": "W91X2Y3"}, "eircode", True),
        ({"below_market": "Yes"}, "not_full_market_price", True),
        ({"size": "less than 38 sq metres"}, "size_band", True),
        ({"price": 310_000, "address": "1 SAMPLE ROAD, NAAS"}, "address,price_eur", False),
    ],
)
def test_a_correction_is_one_amendment(changes_between, edit, columns, keeps_id):
    [row] = changes_between([STAYS, sale()], [sale(**edit), STAYS])
    assert (row["change"], row["changed_columns"]) == ("amended", columns)
    assert (row["sale_id"] == row["previous_sale_id"]) is keeps_id


def test_an_amendment_has_old_and_new_values(changes_between):
    [row] = changes_between([sale()], [new_home(price=264_317.18)])
    assert row["changed_columns"] == "price_eur,vat_exclusive,is_new"
    assert (row["old_price_eur"], row["new_price_eur"]) == (300_000, 264_317.18)
    assert (row["old_is_new"], row["new_is_new"]) == (False, True)


@pytest.mark.parametrize(
    "new",
    [
        [sale(address="27 Invented Park, Sallins")],
        [sale(date="16/03/2024", price=310_000)],
        [sale(price=310_000), sale(price=320_000)],
        [sale(price=310_000), sale(date="16/03/2024")],
        [sale(price=310_000), sale(address="1 Sample Rd, Naas")],
    ],
    ids=["another home", "two values", "two prices", "a price or a date", "a price or an address"],
)
def test_an_unsure_pair_stays_a_removal_and_additions(changes_between, new):
    assert kinds(changes_between([sale()], new)) == [("added", None)] * len(new) + [("removed", None)]
    assert kinds(changes_between(new, [sale()])) == [("added", None)] + [("removed", None)] * len(new)


def test_addresses_without_numbers_do_not_share_one(changes_between):
    old, new = [sale(address="Rose Cottage, Naas")], [sale(address="The Old Mill, Kilcullen")]
    assert kinds(changes_between(old, new)) == [("added", None), ("removed", None)]


def test_an_unrelated_sale_of_the_same_day_and_price_spoils_no_pair(changes_between):
    new = [sale(price=310_000), sale(address="27 Invented Park, Sallins")]
    assert kinds(changes_between([sale()], new)) == [("added", None), ("amended", "price_eur")]


def test_a_flag_that_other_rows_moved_is_no_amendment(sales_of, changes_between):
    block = [sale(address=f"{number} Sample Court, Naas", price=212_345.67) for number in range(1, 13)]
    assert sales_of(block[:1])["is_bulk"].to_pylist() == [False]
    assert sales_of(block)["is_bulk"].to_pylist() == [True] * 12
    assert kinds(changes_between(block[:1], block)) == [("added", None)] * 11


def test_one_of_three_copies_is_withdrawn_or_corrected(changes_between):
    assert kinds(changes_between([sale()] * 3, [sale()] * 2)) == [("removed", None)]
    assert kinds(changes_between([sale()] * 3, [sale(), sale(), sale(price=1_000)])) == [
        ("amended", "price_eur")
    ]


def test_a_copy_that_takes_anothers_id_does_not_seem_to_amend_it(changes_between):
    filed = sale(eircode="W91X2Y3")
    added, moved = changes_between([filed], [filed, sale()])
    assert (added["change"], added["new_eircode"]) == ("added", None)
    assert (moved["changed_columns"], moved["new_eircode"]) == ("sale_id", "W91X2Y3")
    assert moved["previous_sale_id"] == added["sale_id"] != moved["sale_id"]


def test_a_huge_deal_is_paired_by_house_number(changes_between):
    """Comparing each row with each would take 400 million comparisons."""
    old = [sale(address=f"{number} Sample Court, Naas") for number in range(20_000)]
    new = [sale(address=f"{number} Sample Ct, Naas") for number in range(1, 20_001)]
    added, removed, *amended = changes_between(old, new)
    assert (added["new_address"], removed["old_address"]) == ("20000 Sample Ct, Naas", "0 Sample Court, Naas")
    assert len(amended) == 19_999
    assert all(row["old_address"].replace("Court", "Ct") == row["new_address"] for row in amended)


def test_in_a_deal_a_shared_number_is_not_enough(changes_between):
    old = [sale(address=f"{number} Sample Court, Naas") for number in (1, 2)]
    new = [sale(address=f"{number} Invented Park, Sallins") for number in (1, 2)]
    assert kinds(changes_between(old, new)) == [("added", None)] * 2 + [("removed", None)] * 2
