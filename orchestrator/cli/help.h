#pragma once

#include "orchestrator/cli/command.h"

/* By BcSection, ended by NULL. */
extern const char *const bc_section_titles[];

/* Free each with g_free. */
char *bc_help_overview(void);
char *bc_help_command(const BcCommand *command);
