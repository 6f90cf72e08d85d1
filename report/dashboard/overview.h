/* The data of the site's first view, and the JSON that it shares with the other views. */
#pragma once

#include "report/dashboard/dashboard.h"
#include "store/json.h"

cJSON *bc_site_overview(const BcDashboard *dashboard);

void bc_site_add_cell(cJSON *object, const BcCell *cell);
void bc_site_add_commit(cJSON *object, const BcTimeline *timeline, guint position);
void bc_site_add_series(cJSON *object, const BcSeries *series, const BcTrend *trend);
void bc_site_add_change(cJSON *object, const BcTimeline *timeline, const BcChange *change);

/* The page draws with a float's precision, so more digits would only cost bytes. */
cJSON *bc_site_number(double value);
