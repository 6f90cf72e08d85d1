#pragma once

#include "orchestrator/cli/app.h"

/*
 * For a target branch's summary: its recent slowdowns that are neither fixed nor accepted, or ""
 * when there are none. Free it with g_free.
 */
char *bc_open_changes(BcApp *app, BcStyle style, GError **error);
