from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from hostspread.model.zones import member_numbers, worst_loss, zone_of

zone_lists = st.lists(st.text(min_size=1, max_size=4), min_size=1, max_size=6, unique=True)
sizes = st.integers(1, 40)
retirements = st.sets(st.integers(0, 45), max_size=8)


def layout(size, zones, retired=()):
    return {number: zone_of(number, zones) for number in member_numbers(size, retired=retired)}


@given(zone_lists, sizes, retirements)
def test_growing_moves_no_member(zones, size, retired):
    assert layout(size, zones, retired).items() < layout(size + 1, zones, retired).items()


@given(zone_lists, sizes, st.data())
def test_the_order_of_zones_does_not_matter(zones, size, data):
    assert layout(size, data.draw(st.permutations(zones))) == layout(size, zones)


@given(zone_lists, sizes, retirements, st.data())
def test_retiring_a_member_moves_no_other(zones, size, retired, data):
    before = layout(size, zones, retired)
    leaver = data.draw(st.sampled_from(list(before)))
    del before[leaver]
    assert layout(size - 1, zones, {*retired, leaver}) == before
    assert layout(size, zones, {*retired, leaver}).items() > before.items()


@given(zone_lists, sizes)
def test_zones_differ_by_one_member_at_most(zones, size):
    counts = Counter(layout(size, zones).values())
    assert max(counts.values()) - min(counts[zone] for zone in zones) <= 1


@given(st.lists(st.sampled_from("ab"), min_size=1))
def test_no_split_over_two_zones_keeps_a_majority(member_zones):
    assert worst_loss(member_zones)[1] < len(member_zones) // 2 + 1


def test_five_over_two_leaves_two():
    assert worst_loss(layout(5, ["b", "a"]).values()) == ("a", 2)
