#include "orchestrator/cli/command.h"

#include "orchestrator/ci/pipeline.h"
#include "orchestrator/cli/console.h"
#include "orchestrator/gate/gate.h"
#include "orchestrator/sync/sync.h"
#include "store/json.h"

typedef struct {
    gboolean needed;
    BcGateOptions gate;
} Options;

static const BcOption option_rows[] = {
    { "needed", G_OPTION_ARG_NONE, offsetof(Options, needed), NULL,
      "Exchange only the commit's runs and what its verdict needs" },
    { "target", G_OPTION_ARG_STRING, offsetof(Options, gate.target), "BRANCH",
      "With --needed: the branch that the commit is to join" },
    { "base", G_OPTION_ARG_STRING, offsetof(Options, gate.base), "REV",
      "With --needed: where the baseline starts" },
    { 0 },
};

static bool exchange_needed(BcSync *sync, const BcGateOptions *gate, GError **error)
{
    const BcPipeline *pipeline = bc_app_pipeline(sync->app, error);
    BcSyncScope scope = { 0 };
    BcSubject subject;

    if (!pipeline || !bc_app_require_repo(sync->app, error) ||
        !bc_subject_stored(sync->app, NULL, &subject, error) ||
        !bc_gate_start(sync->app, gate, &subject, &scope.start, error))
        return false;
    scope.commit = subject.commit;
    scope.origin = pipeline->origin;
    return bc_sync_pull(sync, &scope, error) && bc_sync_publish(sync, &scope, error);
}

static char *describe(const BcSync *sync, BcFormat format)
{
    if (format != BC_FORMAT_JSON)
        return g_strdup_printf("Runs exchanged: %u received, %u sent.\n", sync->received,
                               sync->sent);

    g_autoptr(cJSON) json = cJSON_CreateObject();

    bc_json_add_number(json, "received", sync->received);
    bc_json_add_number(json, "sent", sync->sent);
    return bc_json_print(json);
}

static BcExit run_sync(BcApp *app, const void *data, char **arguments, GError **error)
{
    const Options *options = data;

    if (!options->needed && (options->gate.target || options->gate.base || app->commit_option)) {
        g_set_error(error, BC_ERROR, BC_ERROR_USAGE, "--commit, --target and --base need --needed");
        return BC_EXIT_ERROR;
    }

    g_autoptr(BcSync) sync = bc_sync_open(app, arguments[0], error);

    if (!sync || !(options->needed ? exchange_needed(sync, &options->gate, error)
                                   : bc_sync_exchange(sync, error)))
        return BC_EXIT_ERROR;

    g_autofree char *text = describe(sync, app->style.format);

    bc_print(text);
    return BC_EXIT_OK;
}

const BcCommand bc_command_sync = {
    .name = "sync",
    .section = BC_SECTION_HISTORY,
    .summary = "Exchange runs with a remote",
    .arguments = "[REMOTE]",
    .description = "REMOTE is git (a ref in the project's own repository), git:BRANCH, "
                   "s3://BUCKET/PREFIX or a folder. The default is BENCHCTL_REMOTE, else `remote` "
                   "in benchctl.yml, else git. Runs with uncommitted edits are never sent.",
    .examples = "benchctl sync\n"
                "benchctl sync /mnt/shared/results\n"
                "benchctl sync --needed s3://results/project",
    .max_arguments = 1,
    .takes = BC_TAKES_COMMIT | BC_TAKES_DB | BC_TAKES_CONFIG,
    .formats = BC_FORMATS_BASIC,
    .options_size = sizeof(Options),
    .groups = { { option_rows, 0 } },
    .run = run_sync,
};
