#include "report/analysis/level.h"

#include <math.h>

#include "report/analysis/stats.h"

enum {
    SIDE = 5,    /* commits on each side of a jump that it must part */
    REACH = 8,   /* of the running median */
    RECENT = 12, /* commits whose strays count from the present level */
    SETTLED = 4, /* commits that make a level more than luck */
};

double bc_assumed_noise(size_t commits)
{
    return 0.48 / (double)(commits + 1);
}

/* The room between the commits before @at and those from it on; negative if they mingle. */
static double clearance(const double *costs, size_t n, size_t at)
{
    double sign = costs[at] > costs[at - 1] ? 1 : -1, before = -INFINITY, after = INFINITY;

    for (size_t i = at - MIN(at, SIDE); i < at; i++)
        before = MAX(before, sign * costs[i]);
    for (size_t i = at; i < MIN(at + SIDE, n); i++)
        after = MIN(after, sign * costs[i]);
    return after - before;
}

void bc_sort_jumps(const double *costs, size_t n, double *clear, double *undone)
{
    double least = hypot(BC_NOISE_FLOOR, 1.5 * bc_assumed_noise(n));

    clear[0] = undone[0] = 0;
    for (size_t i = 1; i < n; i++) {
        double jump = fabs(costs[i] - costs[i - 1]);
        double room = jump > least ? clearance(costs, n, i) : 0;

        clear[i] = room > least ? room : 0;
        undone[i] = room > least ? 0 : jump;
    }
}

/* Taking a lucky run for a speed-up would blame the next commit, so a fresh one must be larger. */
static double doubt_of_speed_up(double size, size_t commits_before, size_t commits_since)
{
    if (commits_since >= SETTLED)
        return 1;
    if (commits_before < SETTLED)
        return INFINITY;
    return RECENT / (double)(size > BC_LARGE_MOVE ? SETTLED - 1 : commits_since);
}

/* A step is a clean jump that is larger than any that was undone. */
static void find_steps(const double *costs, size_t n, size_t restart, bool *steps)
{
    double clear[BC_BASELINE_COMMITS], undone[BC_BASELINE_COMMITS], noise = 0;

    bc_sort_jumps(costs, n, clear, undone);
    undone[restart] = 0;
    for (size_t i = 1; i < n; i++)
        noise = MAX(noise, undone[i]);
    for (size_t i = 1; i < n; i++) {
        double doubt = costs[i] > costs[i - 1] ? 1 : doubt_of_speed_up(clear[i], i, n - i);

        steps[i] = i == restart || (isfinite(doubt) && clear[i] > BC_NOISE_FLOOR + doubt * noise);
    }
}

void bc_level_fit(BcLevel *fit, const double *costs, size_t n, size_t restart)
{
    bool steps[BC_BASELINE_COMMITS];
    double levels[BC_BASELINE_COMMITS];
    size_t from = 0;

    find_steps(costs, n, restart, steps);
    for (size_t i = 1; i < n; i++) {
        if (steps[i]) {
            bc_running_median(costs + from, i - from, REACH, levels + from);
            from = i;
        }
    }
    bc_running_median(costs + from, n - from, REACH, levels + from);

    fit->level = levels[n - 1];
    fit->n = n;
    fit->held = n - from;
    for (size_t i = 0; i < n; i++)
        fit->strays[i] = costs[i] - (i >= from && i + RECENT >= n ? fit->level : levels[i]);
}
