#include "orchestrator/history/open_changes.h"

#include "orchestrator/history/query.h"
#include "report/render/changes.h"

/* A pipeline's cost must not grow with the project's age. */
#define SUMMARY_COMMITS 200

char *bc_open_changes(BcApp *app, BcStyle style, GError **error)
{
    const BcQueryOptions recent = { .last = SUMMARY_COMMITS, .gated_only = true };
    g_autoptr(BcTimeline) timeline = bc_query_timeline(app, &recent, NULL, error);

    return timeline && bc_query_trends(app, timeline, error)
               ? bc_render_open_changes(timeline, style)
               : NULL;
}
