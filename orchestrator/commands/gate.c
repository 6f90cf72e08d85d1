#include "orchestrator/gate/gate.h"

static BcExit run_gate(BcApp *app, const void *data, G_GNUC_UNUSED char **arguments, GError **error)
{
    const BcGateOptions *options = data;
    BcSubject subject;

    if (!bc_subject_stored(app, NULL, &subject, error))
        return BC_EXIT_ERROR;

    g_autoptr(BcComparison) comparison = bc_gate_judge(app, options, &subject, error);

    if (!comparison)
        return BC_EXIT_ERROR;
    bc_gate_report(app, comparison);
    return bc_gate_exit(options, comparison);
}

const BcCommand bc_command_gate = {
    .name = "gate",
    .section = BC_SECTION_JUDGE,
    .summary = "Judge a commit's stored runs against its baseline",
    .description = "Exits 1 on a regression, and 3 when something required was not measured. It "
                   "measures nothing itself. The Markdown report is appended to "
                   "GITHUB_STEP_SUMMARY when that is set.",
    .examples = "benchctl gate\nbenchctl gate --target release --format markdown",
    .takes = BC_TAKES_COMMIT | BC_TAKES_DB | BC_TAKES_CONFIG,
    .formats = BC_FORMATS_ALL,
    .options_size = sizeof(BcGateOptions),
    .groups = { { bc_gate_options, 0 } },
    .run = run_gate,
};
