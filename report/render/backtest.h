#pragma once

#include "report/analysis/backtest.h"
#include "report/render/page.h"

/* Free it with g_free. */
char *bc_render_backtest(const BcBacktest *backtest, BcStyle style);
