// Compiles the console into the binary. SwiftPM's embedInCode would do that too, but Tuist cannot load a manifest that
// uses it, and apps load this package's manifest.
#include "HallmarkConsole.h"

#pragma clang diagnostic ignored "-Wc23-extensions"

static const struct hallmark_console_file files[] = {
    {"account-actions.js", (const unsigned char[]){
#embed "Static/account-actions.js" suffix(, 0)
    }},
    {"accounts.js", (const unsigned char[]){
#embed "Static/accounts.js" suffix(, 0)
    }},
    {"announcement.js", (const unsigned char[]){
#embed "Static/announcement.js" suffix(, 0)
    }},
    {"api.js", (const unsigned char[]){
#embed "Static/api.js" suffix(, 0)
    }},
    {"app.js", (const unsigned char[]){
#embed "Static/app.js" suffix(, 0)
    }},
    {"audit-list.js", (const unsigned char[]){
#embed "Static/audit-list.js" suffix(, 0)
    }},
    {"audit.js", (const unsigned char[]){
#embed "Static/audit.js" suffix(, 0)
    }},
    {"bars.js", (const unsigned char[]){
#embed "Static/bars.js" suffix(, 0)
    }},
    {"causes.js", (const unsigned char[]){
#embed "Static/causes.js" suffix(, 0)
    }},
    {"change.js", (const unsigned char[]){
#embed "Static/change.js" suffix(, 0)
    }},
    {"charts.css", (const unsigned char[]){
#embed "Static/charts.css" suffix(, 0)
    }},
    {"column-chart.js", (const unsigned char[]){
#embed "Static/column-chart.js" suffix(, 0)
    }},
    {"controls.css", (const unsigned char[]){
#embed "Static/controls.css" suffix(, 0)
    }},
    {"dialog.js", (const unsigned char[]){
#embed "Static/dialog.js" suffix(, 0)
    }},
    {"dom.js", (const unsigned char[]){
#embed "Static/dom.js" suffix(, 0)
    }},
    {"editor.js", (const unsigned char[]){
#embed "Static/editor.js" suffix(, 0)
    }},
    {"filter-form.js", (const unsigned char[]){
#embed "Static/filter-form.js" suffix(, 0)
    }},
    {"flagged.js", (const unsigned char[]){
#embed "Static/flagged.js" suffix(, 0)
    }},
    {"format.js", (const unsigned char[]){
#embed "Static/format.js" suffix(, 0)
    }},
    {"icon.svg", (const unsigned char[]){
#embed "Static/icon.svg" suffix(, 0)
    }},
    {"index.html", (const unsigned char[]){
#embed "Static/index.html" suffix(, 0)
    }},
    {"inspector-report.js", (const unsigned char[]){
#embed "Static/inspector-report.js" suffix(, 0)
    }},
    {"inspector.js", (const unsigned char[]){
#embed "Static/inspector.js" suffix(, 0)
    }},
    {"instance-actions.js", (const unsigned char[]){
#embed "Static/instance-actions.js" suffix(, 0)
    }},
    {"instance-activity.js", (const unsigned char[]){
#embed "Static/instance-activity.js" suffix(, 0)
    }},
    {"instance-bulk.js", (const unsigned char[]){
#embed "Static/instance-bulk.js" suffix(, 0)
    }},
    {"instance-detail.js", (const unsigned char[]){
#embed "Static/instance-detail.js" suffix(, 0)
    }},
    {"instance-device.js", (const unsigned char[]){
#embed "Static/instance-device.js" suffix(, 0)
    }},
    {"instance-filters.js", (const unsigned char[]){
#embed "Static/instance-filters.js" suffix(, 0)
    }},
    {"instance-list.js", (const unsigned char[]){
#embed "Static/instance-list.js" suffix(, 0)
    }},
    {"instance-neighbours.js", (const unsigned char[]){
#embed "Static/instance-neighbours.js" suffix(, 0)
    }},
    {"instance-search.js", (const unsigned char[]){
#embed "Static/instance-search.js" suffix(, 0)
    }},
    {"instance-table.js", (const unsigned char[]){
#embed "Static/instance-table.js" suffix(, 0)
    }},
    {"instance-timeline.js", (const unsigned char[]){
#embed "Static/instance-timeline.js" suffix(, 0)
    }},
    {"instances.js", (const unsigned char[]){
#embed "Static/instances.js" suffix(, 0)
    }},
    {"layout.css", (const unsigned char[]){
#embed "Static/layout.css" suffix(, 0)
    }},
    {"links.js", (const unsigned char[]){
#embed "Static/links.js" suffix(, 0)
    }},
    {"loaded.js", (const unsigned char[]){
#embed "Static/loaded.js" suffix(, 0)
    }},
    {"overview-fleet.js", (const unsigned char[]){
#embed "Static/overview-fleet.js" suffix(, 0)
    }},
    {"overview-guards.js", (const unsigned char[]){
#embed "Static/overview-guards.js" suffix(, 0)
    }},
    {"overview-step.js", (const unsigned char[]){
#embed "Static/overview-step.js" suffix(, 0)
    }},
    {"overview.js", (const unsigned char[]){
#embed "Static/overview.js" suffix(, 0)
    }},
    {"paged-list.js", (const unsigned char[]){
#embed "Static/paged-list.js" suffix(, 0)
    }},
    {"policy-change.js", (const unsigned char[]){
#embed "Static/policy-change.js" suffix(, 0)
    }},
    {"policy-history.js", (const unsigned char[]){
#embed "Static/policy-history.js" suffix(, 0)
    }},
    {"policy-preview.js", (const unsigned char[]){
#embed "Static/policy-preview.js" suffix(, 0)
    }},
    {"policy.js", (const unsigned char[]){
#embed "Static/policy.js" suffix(, 0)
    }},
    {"progress.js", (const unsigned char[]){
#embed "Static/progress.js" suffix(, 0)
    }},
    {"theme.css", (const unsigned char[]){
#embed "Static/theme.css" suffix(, 0)
    }},
    {"widgets.css", (const unsigned char[]){
#embed "Static/widgets.css" suffix(, 0)
    }},
    {"widgets.js", (const unsigned char[]){
#embed "Static/widgets.js" suffix(, 0)
    }},
    {0, 0},
};

const struct hallmark_console_file *const hallmark_console_files = files;
