/* Writes the site. Each value is written twice, by series and by commit, so any view is one file.
 */
#include "report/dashboard/overview.h"

#include "report/analysis/pool.h"

#include "site_files.h"

#include <math.h>
#include <string.h>

#define VALUES_A_FILE 32768

/* The band is redrawn when the level has moved by this share of its width. */
#define BAND_TOLERANCE 0.1

typedef struct {
    const BcDashboard *dashboard;
    const BcHistory *history;
    GPtrArray *trends;
    cJSON *commits;
    cJSON *batch; /* the items of the data file being filled */
    guint steps;
} Site;

/* Values at rising indexes, with gaps. */
typedef struct {
    GArray *spans; /* of int: a first index, then a count */
    GArray *values;
} Packed;

static Packed new_packed(void)
{
    return (Packed){ g_array_new(false, false, sizeof(int)),
                     g_array_new(false, false, sizeof(float)) };
}

static void pack(Packed *packed, guint index, double value)
{
    guint n = packed->spans->len;
    int *spans = (int *)packed->spans->data;
    float narrow = (float)CLAMP(value, -G_MAXFLOAT, G_MAXFLOAT);

    if (n > 0 && spans[n - 2] + spans[n - 1] == (int)index)
        spans[n - 1]++;
    else
        g_array_append_vals(packed->spans, (int[]){ (int)index, 1 }, 2);
    g_array_append_val(packed->values, narrow);
}

/* Frees @packed. */
static char *base64_of(Packed *packed)
{
    char *text =
        g_base64_encode((guchar *)packed->values->data, packed->values->len * sizeof(float));

    g_array_unref(packed->spans);
    g_array_unref(packed->values);
    return text;
}

static cJSON *finish_packed(Packed *packed)
{
    cJSON *item = cJSON_CreateObject();
    cJSON *spans = cJSON_AddArrayToObject(item, "spans");

    for (guint i = 0; i < packed->spans->len; i++)
        cJSON_AddItemToArray(spans, cJSON_CreateNumber(g_array_index(packed->spans, int, i)));

    g_autofree char *values = base64_of(packed);

    bc_json_add_text(item, "values", values);
    return item;
}

static bool write_data(const Site *site, const char *name, const cJSON *json, GError **error)
{
    g_autofree char *content = g_strchomp(bc_json_print(json));
    g_autofree char *script = g_strconcat("Data.receive('", name, "', ", content, ");\n", NULL);
    g_autofree char *file = g_strdup_printf("data/%s.js", name);

    return site->dashboard->write(file, script, strlen(script), site->dashboard->data, error);
}

static guint items_a_file(guint values_an_item)
{
    return CLAMP(VALUES_A_FILE / MAX(values_an_item, 1), 1, 256);
}

/* Adds item @index of @total, and writes the file when it is full. */
static bool add_item(Site *site, const char *kind, cJSON *item, guint index, guint total,
                     guint per_file, GError **error)
{
    site->dashboard->progress(++site->steps, site->dashboard->data);
    if (!site->batch)
        site->batch = cJSON_CreateArray();
    cJSON_AddItemToArray(site->batch, item);
    if ((index + 1) % per_file != 0 && index + 1 < total)
        return true;

    g_autoptr(cJSON) full = g_steal_pointer(&site->batch);
    g_autofree char *name = g_strdup_printf("%s-%u", kind, index / per_file);

    return write_data(site, name, full, error);
}

static void add_bands(cJSON *item, const BcSeries *series, const BcTrend *trend)
{
    g_autofree double *levels = bc_trend_levels(trend, series);
    cJSON *bands = cJSON_AddArrayToObject(item, "bands");
    double tolerance = BAND_TOLERANCE * (trend->high - trend->low);

    for (guint first = 0, end = 1; end <= series->points->len; end++) {
        if (end < series->points->len &&
            fabs(levels[end] - levels[first]) <= tolerance * fabs(levels[first]))
            continue;

        const double band[] = { bc_series_point(series, first)->position,
                                bc_series_point(series, end - 1)->position,
                                levels[first] * trend->low, levels[first] * trend->high };
        cJSON *numbers = cJSON_CreateArray();

        for (size_t i = 0; i < G_N_ELEMENTS(band); i++)
            cJSON_AddItemToArray(numbers, bc_site_number(band[i]));
        cJSON_AddItemToArray(bands, numbers);
        first = end;
    }
}

static void add_marks(cJSON *item, const BcTimeline *timeline, const BcSeries *series,
                      const BcTrend *trend)
{
    g_autoptr(GArray) software = bc_timeline_software(timeline, series);
    cJSON *changes = cJSON_AddArrayToObject(item, "changes");
    cJSON *events = cJSON_AddArrayToObject(item, "events");

    for (guint i = 0; i < trend->changes->len; i++)
        bc_site_add_change(bc_json_append_object(changes), timeline,
                           &g_array_index(trend->changes, BcChange, i));
    for (guint i = 0; i < software->len; i++) {
        const BcSoftwareChange *change = &g_array_index(software, BcSoftwareChange, i);
        cJSON *event = bc_json_append_object(events);

        bc_json_add_number(event, "position", change->position);
        bc_json_add_text(event, "fact", change->fact);
        bc_json_add_text(event, "from", change->from);
        bc_json_add_text(event, "to", change->to);
    }
}

static bool write_series(Site *site, GError **error)
{
    GPtrArray *all = site->history->series;

    for (guint i = 0; i < all->len; i++) {
        const BcSeries *series = all->pdata[i];
        Packed packed = new_packed();

        for (guint k = 0; k < series->points->len; k++)
            pack(&packed, bc_series_point(series, k)->position, bc_series_point(series, k)->value);

        cJSON *item = finish_packed(&packed);

        add_bands(item, series, site->trends->pdata[i]);
        add_marks(item, site->dashboard->timeline, series, site->trends->pdata[i]);
        if (!add_item(site, "series", item, i, all->len, items_a_file(site->history->commits->len),
                      error))
            return false;
    }
    return true;
}

static void add_samples(cJSON *object, const BcPooled *pooled, gsize index)
{
    g_autofree char *key = g_strdup_printf("%zu", index);
    Packed packed = new_packed();

    for (guint i = 0; i < pooled->results->len; i++) {
        const BcResult *result = pooled->results->pdata[i];

        for (guint k = 0; k < result->n_samples; k++)
            pack(&packed, k, result->samples[k]);
    }

    g_autofree char *values = base64_of(&packed);

    bc_json_add_text(object, key, values);
}

static bool write_samples(Site *site, guint position, GHashTable *indexes, GError **error)
{
    const BcDashboard *dashboard = site->dashboard;
    g_autoptr(GPtrArray) records =
        dashboard->sampled_records(site->history->commits->pdata[position], dashboard->data, error);
    cJSON *commit = bc_json_append_object(site->commits);

    bc_site_add_commit(commit, dashboard->timeline, position);
    if (!records || records->len == 0)
        return records != NULL;

    g_autoptr(GPtrArray) pool = bc_pool(records, dashboard->policy);
    g_autoptr(cJSON) samples = cJSON_CreateObject();
    g_autofree char *name = g_strdup_printf("samples-%u", position);
    gpointer index;

    for (guint i = 0; i < pool->len; i++) {
        const BcPooled *pooled = pool->pdata[i];

        if (g_hash_table_lookup_extended(
                indexes, bc_history_find(site->history, &pooled->cell, &pooled->measure), NULL,
                &index))
            add_samples(samples, pooled, GPOINTER_TO_SIZE(index));
    }
    cJSON_AddTrueToObject(commit, "sampled");
    return write_data(site, name, samples, error);
}

static bool write_commits(Site *site, GError **error)
{
    GPtrArray *all = site->history->series;
    guint total = site->history->commits->len;
    g_autofree guint *next = g_new0(guint, all->len); /* each series' first unwritten point */
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < all->len; i++)
        g_hash_table_insert(indexes, all->pdata[i], GSIZE_TO_POINTER(i));
    for (guint position = 0; position < total; position++) {
        Packed packed = new_packed();

        for (guint i = 0; i < all->len; i++) {
            const BcSeries *series = all->pdata[i];

            if (next[i] < series->points->len &&
                bc_series_point(series, next[i])->position == position)
                pack(&packed, i, bc_series_point(series, next[i]++)->value);
        }
        if (!add_item(site, "commit", finish_packed(&packed), position, total,
                      items_a_file(all->len), error) ||
            !write_samples(site, position, indexes, error))
            return false;
    }
    return write_data(site, "commits", site->commits, error);
}

static bool write_catalog_and_overview(const Site *site, GError **error)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(bc_cell_hash, bc_cell_equal);
    g_autoptr(cJSON) catalog = cJSON_CreateObject();
    g_autoptr(cJSON) overview = bc_site_overview(site->dashboard);
    cJSON *cells = cJSON_AddArrayToObject(catalog, "cells");
    cJSON *list = cJSON_AddArrayToObject(catalog, "series");
    cJSON *per_file = cJSON_AddObjectToObject(overview, "perFile");

    for (guint i = 0; i < site->trends->len; i++) {
        BcSeries *series = site->history->series->pdata[i];
        cJSON *item = bc_json_append_object(list);
        gpointer index;

        if (!g_hash_table_lookup_extended(indexes, &series->cell, NULL, &index)) {
            index = GSIZE_TO_POINTER(g_hash_table_size(indexes));
            g_hash_table_insert(indexes, &series->cell, index);
            bc_site_add_cell(bc_json_append_object(cells), &series->cell);
        }
        bc_site_add_series(item, series, site->trends->pdata[i]);
        bc_json_add_number(item, "cell", GPOINTER_TO_UINT(index));
    }
    bc_json_add_number(overview, "cells", g_hash_table_size(indexes));
    bc_json_add_number(per_file, "series", items_a_file(site->history->commits->len));
    bc_json_add_number(per_file, "commit", items_a_file(site->trends->len));
    return write_data(site, "catalog", catalog, error) && write_data(site, "site", overview, error);
}

static bool write_pages(const BcDashboard *dashboard, GError **error)
{
    GResource *files = bc_site_get_resource();
    g_auto(GStrv) names = g_resource_enumerate_children(files, "/", 0, NULL);

    if (!g_strv_contains((const char *const *)names, "uPlot.iife.min.js"))
        return BC_FAIL(error, BC_ERROR_SYSTEM,
                       "this benchctl was built without uPlot, which the dashboard draws with; "
                       "install npm and build it again");
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat("/", *name, NULL);
        g_autoptr(GBytes) content = g_resource_lookup_data(files, path, 0, NULL);

        if (!dashboard->write(*name, g_bytes_get_data(content, NULL), g_bytes_get_size(content),
                              dashboard->data, error))
            return false;
    }
    return true;
}

bool bc_dashboard_write(const BcDashboard *dashboard, GError **error)
{
    g_autoptr(cJSON) commits = cJSON_CreateArray();
    Site site = {
        dashboard, dashboard->timeline->history, dashboard->timeline->trends, commits, NULL, 0
    };
    bool written = write_pages(dashboard, error) && write_series(&site, error) &&
                   write_commits(&site, error) && write_catalog_and_overview(&site, error);

    cJSON_Delete(site.batch);
    return written;
}
