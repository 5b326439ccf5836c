"""How much detail the file holds, so that it can be mailed. The page names each limit that applied."""

# Rows of one batch, package or task on one load date, per level. Earlier months stay as monthly averages.
DAY_ROWS = 190_000
# More such rows, so that the series around a slowdown keep every date.
SLOWDOWN_DAY_ROWS = 40_000
# Batches that can be opened, and the package runs in them.
BATCHES = 30_000
PACKAGE_RUNS = 200_000
# A job with this many batches a day has a budget of its own, so that it cannot crowd out the nightly ones.
FREQUENT_A_DAY = 6
FREQUENT_BATCHES = 6_000
# Task runs in timelines.
TASK_RUNS = 100_000
# Runs that cannot be opened, and show beneath the batches that they overlapped.
NEIGHBOUR_RUNS = 100_000
# SQL Server takes 2,100 parameters.
KEYS = 1_500
COMPONENT_ROWS = 100_000
# Per level, and the characters of them all.
ERRORS = 3_000
ERROR_TEXT = 2_000_000
FINDINGS = 5_000
DELAYS = 10_000
# The largest tables of a database, and again the largest indexes.
DATABASE_OBJECTS = 20_000
# Each takes as long as ``compare`` does.
COMPARISONS = 4
