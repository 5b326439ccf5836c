"""Which runs make a month's average, in the command and in the view."""

import json

import pytest
import sqlalchemy as sa

from support.team import at


@pytest.mark.parametrize(("noon_run_every", "minutes"), [(3, 60), (1, 32.5)])
def test_reruns_are_left_out_but_a_second_run_of_each_day_is_not(team, noon_run_every, minutes):
    for night in range(25):
        team.ran("Load", at(night, "01:00"), 60)
        if night % noon_run_every == 0:
            team.ran("Load", at(night, "12:00"), 5)
    team.alerts(at(24, "14:00"))

    said = json.loads(team.project.ok("why", "--month", "2026-04", "--json").out)
    assert said["duration_sec"] == pytest.approx(minutes * 60, rel=0.02)
    with team.project.session() as session:
        averages = dict(session.execute(sa.text("SELECT RunLevel, AvgSec FROM aud.StepMonths")).all())
    assert [averages["Batch"], averages["Package"]] == pytest.approx([said["duration_sec"]] * 2)
