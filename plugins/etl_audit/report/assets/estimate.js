// Where a night lost its time, read off its timeline. It stands in for causes that `analyze` has not stored.

// Logs round their times, so a run can seem to end just after the next one starts.
const ROUNDING_SEC = 2;
// Less of a night's delay is left to the rest.
const NAMED_SHARE = 0.05;

const endOf = (run) => run.offset + (run.sec ?? 0);
const liesIn = (run, outer) =>
  run.offset >= outer.offset - ROUNDING_SEC && endOf(run) <= endOf(outer) + ROUNDING_SEC;

// Back from the run that ended last, each run that ended last before the next one began. The others had time to spare.
function lastLane(runs) {
  const lane = [];
  for (const run of descending(runs, endOf)) {
    if (!lane.length || endOf(run) <= lane.at(-1).offset + ROUNDING_SEC) lane.push(run);
  }
  return lane;
}

// A run that failed early saved no time.
function overUsual(run) {
  const extra = minus(run.sec, run.usual) ?? 0;
  return hasFailed(run) ? Math.max(extra, 0) : extra;
}

function slowRunDelay({ series, sec, usual, rows, usualRows }, extra) {
  const volume = usualRows == null ? "" : `, with ${counted(rows, "row")} against the usual ${count(usualRows)}`;
  const summary = `${fullName(series)} took ${duration(sec)} against the usual ${duration(usual)}${volume}.`;
  return { cause: "longer", series, extra, summary };
}

// `runs` are all of the night's, among which the innermost failure is named.
function retryDelay(attempt, runs, extra) {
  const failed = runs.filter((run) => hasFailed(run) && liesIn(run, attempt));
  const [{ series }] = descending(
    failed,
    (run) => run.offset,
    (run) => run.series.level === "Task",
  );
  const summary = `${fullName(series)} did not succeed. This is that attempt, the pause after it, and work that ran again.`;
  return { cause: "retry", series, extra, summary };
}

// A lane's usual pauses are not known, so the longest is only pointed out.
function waitingDelay(lane, outer, extra) {
  const pauses = lane.map((run, at) => ({
    run,
    sec: run.offset - (lane[at + 1] ? endOf(lane[at + 1]) : (outer?.offset ?? 0)),
  }));
  const [{ run, sec }] = descending(pauses, (pause) => pause.sec);
  if (sec >= extra / 2) {
    const summary = `Nothing was logged on its path for ${duration(sec)} before ${fullName(run.series)} started.`;
    return { cause: "waiting", series: run.series, extra, summary };
  }
  const where = outer ? `Inside ${fullName(outer.series)}, more` : "More";
  const summary = `${where} time went on waiting, or on work that is new or repeated.`;
  return { cause: "unknown", series: outer?.series, extra, summary };
}

// In the form of stored causes: the largest first, and the rest last.
function estimatedDelays(runs, nightExtra) {
  const least = nightExtra * NAMED_SHARE;
  // A step that has no usual time, as while it runs, is judged by the work inside it.
  const work = runs.filter((run) => !isWrapperTask(run) && !(run.series.runsOthers && run.usual == null));
  const ran = new Set(work.map((run) => run.series));
  const byParent = grouped(work, (run) => (ran.has(run.parent) ? run.parent : null));

  // `around` has the runs that these lie in, the innermost first. Packages can call each other.
  function delaysAmong(siblings, extra, around) {
    const lane = lastLane(siblings);
    const slow = lane.filter((run) => overUsual(run) >= least);
    const attempt = lane.slice(1).findLast(hasFailed);
    const unexplained = extra - total(lane, overUsual);
    return [
      attempt ? retryDelay(attempt, work, unexplained) : waitingDelay(lane, around[0], unexplained),
      ...slow.flatMap((run) => delaysOf(run, Math.min(overUsual(run), extra), around)),
    ];
  }

  function delaysOf(run, extra, around) {
    const inside = (byParent.get(run.series) ?? []).filter(
      (each) => each !== run && liesIn(each, run) && !around.includes(each),
    );
    return inside.length ? delaysAmong(inside, extra, [run, ...around]) : [slowRunDelay(run, extra)];
  }

  const found = byParent.has(null) ? delaysAmong(byParent.get(null), nightExtra, []) : [];
  const named = found.filter(({ extra }) => extra >= least);
  const rest = nightExtra - total(named, (delay) => delay.extra);
  return [
    ...descending(named, (delay) => delay.extra),
    { cause: "rest", extra: rest, summary: "The rest: smaller differences, and work that was faster." },
  ];
}
