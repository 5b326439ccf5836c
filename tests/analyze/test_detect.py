import numpy as np
import pytest

from etl_audit.analyze.stats.detect import detect
from etl_audit.analyze.stats.grid import to_day
from support.nights import FIRST, history, night, noisy

NIGHTS = np.arange(300)


def found(seconds, **options):
    return [(each.kind, each.first_day - to_day(FIRST)) for each in detect(history(seconds, **options))]


def test_a_spike_a_step_and_a_creep_in_one_series():
    seconds = noisy(600, 300) * np.interp(NIGHTS, (150, 299), (1, 2))
    seconds[40] *= 2
    seconds[80:] *= 1.4
    step, creep, spike = detect(history(seconds))
    assert (spike.kind, spike.first_day, spike.observed_sec) == ("spike", to_day(night(40)), seconds[40])
    assert (step.kind, step.first_day) == ("step", to_day(night(80)))
    assert (step.baseline_sec, step.observed_sec) == pytest.approx((600, 840), rel=0.04)
    assert (creep.kind, creep.is_over) == ("creep", False)
    assert creep.first_day == pytest.approx(to_day(night(150)), abs=12)
    assert creep.observed_sec == pytest.approx(1680, rel=0.05)


def test_slow_nights_are_one_spike_until_the_fifth_makes_them_a_step():
    seconds = noisy(600, 70)
    seconds[64:] *= 2
    assert [found(seconds[:nights]) for nights in (65, 68, 69)] == [[("spike", 64)]] * 2 + [[("step", 64)]]


def test_a_step_that_was_mended_says_when():
    seconds = noisy(600, 150)
    seconds[60:90] *= 2
    step, fix = detect(history(seconds))
    assert (fix.kind, fix.first_day) == ("faster", to_day(night(90)))
    assert (step.kind, step.last_day, step.is_over) == ("step", to_day(night(89)), True)


@pytest.mark.parametrize(
    "seconds",
    [
        pytest.param([], id="no runs"),
        pytest.param([600, 600, 600, 9000], id="short history"),
        pytest.param([600] * 100, id="constant"),
        pytest.param([0] * 100, id="zero"),
        pytest.param([3] * 50 + [25] + [3] * 20 + [20] * 30, id="a few seconds"),
        pytest.param(noisy(600, 300) * [3 if night(n).day == 1 else 1 for n in range(300)], id="month start"),
        pytest.param(noisy(600, 100) * np.where(NIGHTS[:100] % 7 == 2, 4, 1), id="one heavy weekday"),
        pytest.param(noisy(600, 300, 0.5), id="very noisy"),
        pytest.param(np.random.default_rng(1).choice([200, 900], 300, p=(0.8, 0.2)), id="two usual speeds"),
    ],
)
def test_no_finding(seconds):
    assert found(seconds, nights=np.arange(len(seconds))) == []


def test_a_return_from_a_quiet_fortnight_is_no_step():
    assert found([900] * 80 + [200] * 14 + [900] * 30) == [("faster", 80)]


def test_a_jump_in_steady_rows_confirms_a_spike_that_noise_could_explain():
    seconds, rows = noisy(600, 120, 0.2), noisy(10**6, 120, 0.02, seed=2)
    seconds[70] = 1100
    assert found(seconds, rows=rows) == []
    rows[[50, 70]] *= 2
    assert found(seconds, rows=rows) == [("spike", 70)]
    assert found(seconds, rows=seconds * 1000) == []
    assert found(seconds[:90], rows=rows[:90]) == []


@pytest.mark.parametrize("rows_per_second", [np.nan, 1000])
def test_month_start_peaks_raise_no_alarm_on_their_own_night_either(rows_per_second):
    nights = np.arange(10, 130)
    seconds = noisy(600, 120) * [2.5 if night(int(n)).day == 1 else 1 for n in nights]
    # The first has none before it, and is left to the calendar.
    for peak in np.flatnonzero(seconds > 1000)[1:]:
        so_far = seconds[: peak + 1]
        assert found(so_far, nights=nights[: peak + 1], rows=so_far * rows_per_second) == []


def test_a_jump_from_zero_is_a_spike():
    assert found([0] * 40 + [300]) == [("spike", 40)]


def test_an_hourly_job():
    nights, hours = np.divmod(np.arange(80 * 24), 24)
    seconds = noisy(100, len(nights)) * np.where(hours == 3, 8, 1) * np.where(nights >= 60, 1.5, 1)
    seconds[30 * 24 + 9] *= 3
    assert found(seconds, nights=nights, hours=hours) == [("step", 60), ("spike", 30)]


def test_a_weekly_job():
    seconds = noisy(3000, 50)
    seconds[15] *= 2
    seconds[35:] *= 1.5
    assert found(seconds, nights=np.arange(50) * 7) == [("step", 245), ("spike", 105)]


@pytest.mark.parametrize(
    ("rows", "cause"), [([1000] * 40 + [2900], "rows"), (1000, "throughput"), (np.nan, "unknown")]
)
def test_the_cause(rows, cause):
    runs = history([600] * 40 + [1800], rows=rows)
    assert [spike.verdict(runs).cause for spike in detect(runs)] == [cause]


@pytest.mark.parametrize(
    ("usual", "rows", "cause", "text"),
    [
        (0, 3, "throughput", "rows do not explain it: it wrote 3 rows against the usual 0"),
        (1000, 0, "throughput", "rows do not explain it: it wrote 0 rows against the usual 1,000"),
        (1000, 3200, "rows", "part of it: it wrote 3,200 rows against the usual 1,000, and each took 2.8x"),
    ],
)
def test_rows_are_given_no_more_than_their_share(usual, rows, cause, text):
    runs = history([600] * 40 + [5400], rows=[usual] * 40 + [rows])
    (verdict,) = [spike.verdict(runs) for spike in detect(runs)]
    assert verdict.cause == cause
    assert text in verdict.text


def test_a_creep_that_levels_off_is_seen_for_as_long_as_the_runs_stay_slow():
    (creep,) = detect(history(noisy(600, 300) * np.interp(NIGHTS, (100, 200), (1, 2))))
    assert (creep.kind, creep.last_day, creep.is_over) == ("creep", to_day(night(299)), False)


@pytest.mark.parametrize("factor", [1.8, 2.5])
@pytest.mark.parametrize(("slow_hours", "kind"), [(14, "spike"), (60, "spike"), (4 + 7 * 24, "step")])
def test_an_hourly_job_that_stays_slow_is_one_finding_from_its_first_day(factor, slow_hours, kind):
    nights, hours = np.divmod(np.arange(50 * 24), 24)
    seconds = noisy(120, len(nights), 0.1)
    seconds[-slow_hours:] *= factor
    assert [each for each, _ in found(seconds, nights=nights, hours=hours)] == [kind]


@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_an_hourly_job_with_busy_office_hours_has_no_finding(noise):
    nights, hours = np.divmod(np.arange(90 * 24), 24)
    seconds = noisy(120, len(nights), noise) * np.where((hours > 8) & (hours < 18), 3, 1)
    assert found(seconds, nights=nights, hours=hours) == []
