#pragma once

#include "orchestrator/cli/app.h"

/*
 * Adds a target branch's recent slowdowns that are neither fixed nor accepted to the report and the
 * job's summary. A failure only warns, since no verdict depends on it.
 */
void bc_report_open_changes(BcApp *app);
