#include "orchestrator/cli/command.h"
#include "orchestrator/cli/console.h"
#include "orchestrator/gate/subject.h"
#include "report/render/results.h"
#include "report/render/series.h"

static BcExit run_show(BcApp *app, G_GNUC_UNUSED const void *data, char **arguments, GError **error)
{
    const BcPolicy *policy = bc_app_policy(app, error);
    BcSubject subject;

    if (!policy || !bc_subject_stored(app, arguments[0], &subject, error))
        return BC_EXIT_ERROR;

    g_autoptr(GPtrArray) records = bc_subject_records(app, &subject, error);

    if (!records)
        return BC_EXIT_ERROR;

    g_autofree char *text = bc_render_results(records, policy, app->style);

    if (records->len == 0)
        bc_say("Nothing is stored for %s; `benchctl run` or `benchctl import` adds results.",
               bc_subject_name(&subject));
    for (guint i = 0; i < records->len; i++) {
        const BcRecord *record = records->pdata[i];

        if (record->outcome != BC_OUTCOME_COMPLETE)
            bc_say("A run of %s: %s%s%s", bc_cell_label(&record->cell),
                   bc_outcome_names[record->outcome], record->message ? ": " : "",
                   record->message ? record->message : "");
    }
    bc_print(text);
    return BC_EXIT_OK;
}

const BcCommand bc_command_show = {
    .name = "show",
    .section = BC_SECTION_HISTORY,
    .summary = "List one commit's results",
    .arguments = "[REV]",
    .examples = "benchctl show\nbenchctl show main --format json",
    .max_arguments = 1,
    .takes = BC_TAKES_COMMIT | BC_TAKES_DB | BC_TAKES_CONFIG,
    .formats = BC_FORMATS_TABLE,
    .run = run_show,
};
