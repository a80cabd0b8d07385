from datetime import UTC, datetime, timedelta

import pytest

from hostspread.model.consent import allowed_harms, consent_to

NOW = datetime(2027, 1, 2, 10, tzinfo=UTC)


def test_a_consent_names_its_harms_and_expires():
    value = consent_to(["outage:db", "delete:db-0/data"], NOW)
    assert value == "outage:db,delete:db-0/data@2027-01-02T22:00:00Z"
    assert allowed_harms(value, NOW) == {"outage:db", "delete:db-0/data"}
    assert allowed_harms(value, NOW + timedelta(hours=12, seconds=1)) == set()


@pytest.mark.parametrize(
    "value",
    [None, "", "outage:db", "outage:db@soon", "outage:db@2027-01-02", "outage:db@2099-01-01T00:00:00Z"],
)
def test_a_value_with_no_near_end_allows_nothing(value):
    assert allowed_harms(value, NOW) == set()
