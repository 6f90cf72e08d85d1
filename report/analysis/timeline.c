#include "report/analysis/timeline.h"

void bc_timeline_free(BcTimeline *timeline)
{
    g_clear_pointer(&timeline->trends, g_ptr_array_unref);
    g_clear_pointer(&timeline->history, bc_history_free);
    g_array_unref(timeline->stops);
    g_free(timeline);
}

GArray *bc_timeline_software(const BcTimeline *timeline, const BcSeries *series)
{
    GArray *changes = g_array_new(false, false, sizeof(BcSoftwareChange));
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < series->points->len; i++) {
        const BcPoint *point = &g_array_index(series->points, BcPoint, i);
        const BcRecord *run = timeline->history->runs->pdata[point->run];

        for (GTreeNode *node = g_tree_node_first(run->environment); node;
             node = g_tree_node_next(node)) {
            const char *fact = g_tree_node_key(node);
            const BcSoftwareChange change = { point->position, fact,
                                              g_hash_table_lookup(latest, fact),
                                              g_tree_node_value(node) };

            if (change.from == change.to || !bc_fact_is_software(fact))
                continue;
            if (change.from)
                g_array_append_val(changes, change);
            g_hash_table_insert(latest, (gpointer)fact, (gpointer)change.to);
        }
    }
    return changes;
}
