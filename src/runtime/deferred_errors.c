#include "runtime/deferred_errors.h"

#include <limits.h>
#include <stdlib.h>

/* About as many as fit in one message. Later errors of a thread are only counted. */
#define MAX_NOTIFICATIONS_PER_THREAD 8

typedef struct rg_notification notification;

uint64_t rg_get_thread_id(void)
{
    static atomic_ullong last_id;
    static _Thread_local uint64_t id;
    if (id == 0)
        id = ++last_id;
    return id;
}

rg_deferred_error *rg_create_deferred_error(rg_deferred_errors *errors, const char *operation,
                                            const rg_error *cause)
{
    rg_deferred_error *error = malloc(sizeof *error);
    const int reference_count = error ? 1 : INT_MAX / 2;
    error = error ? error : &errors->spare;
    error->reference_count = reference_count;
    error->is_reported = false;
    rg_error_set(&error->error, cause->status, "%s: %.950s", operation, cause->message);
    return error;
}

rg_deferred_error *rg_retain_deferred_error(rg_deferred_error *error)
{
    if (error)
        error->reference_count++;
    return error;
}

void rg_release_deferred_error(rg_deferred_error *error)
{
    if (error && --error->reference_count == 0)
        free(error);
}

static void remove_notification(rg_deferred_errors *errors, int index)
{
    notification *removed = &errors->notifications[index];
    rg_release_deferred_error(removed->error);
    errors->notification_count--;
    memmove(removed, removed + 1, (size_t)(errors->notification_count - index) * sizeof *removed);
}

static void log_and_remove_oldest(rg_deferred_errors *errors)
{
    if (!errors->notifications[0].is_reported)
        rg_log_event(errors->ctx, RG_UNREPORTED_ERROR_PREFIX,
                     errors->notifications[0].error->error.message);
    remove_notification(errors, 0);
}

void rg_notify_thread(rg_deferred_errors *errors, uint64_t thread_id, rg_deferred_error *error)
{
    notification *newest = NULL;
    int thread_count = 0;
    for (int i = 0; i < errors->notification_count; i++) {
        if (errors->notifications[i].thread_id != thread_id)
            continue;
        newest = &errors->notifications[i];
        thread_count++;
        if (newest->error == error) {
            newest->is_reported = false;
            return;
        }
    }
    if (newest && thread_count == MAX_NOTIFICATIONS_PER_THREAD) {
        newest->omitted_count++;
        newest->is_reported = false;
        return;
    }
    if (errors->notification_count == RG_MAX_NOTIFICATIONS)
        log_and_remove_oldest(errors);
    errors->notifications[errors->notification_count++] =
        (notification){thread_id, rg_retain_deferred_error(error), 0, false};
}

bool rg_has_notifications(const rg_deferred_errors *errors)
{
    for (int i = 0; i < errors->notification_count; i++) {
        if (errors->notifications[i].thread_id == rg_get_thread_id())
            return true;
    }
    return false;
}

static void append_error(rg_error *report, rg_deferred_error *error)
{
    error->is_reported = true;
    if (report->status == RG_OK) {
        *report = error->error;
    } else if (!strstr(report->message, error->error.message)) {
        const rg_error earlier = *report;
        rg_error_set(report, earlier.status, "%s; also %s", earlier.message, error->error.message);
    }
}

rg_status rg_report_deferred_errors(rg_deferred_errors *errors, rg_deferred_error *first,
                                    rg_report_scope scope, rg_error *err)
{
    rg_error report;
    report.status = RG_OK;
    int64_t omitted_count = 0;
    if (first)
        append_error(&report, first);
    for (int i = 0; i < errors->notification_count; i++) {
        notification *entry = &errors->notifications[i];
        const bool is_own = entry->thread_id == rg_get_thread_id();
        if (!is_own && (scope == RG_REPORT_OWN_THREAD || entry->is_reported))
            continue;
        append_error(&report, entry->error);
        omitted_count += entry->omitted_count;
        entry->is_reported = true;
        if (is_own)
            remove_notification(errors, i--);
    }
    if (report.status == RG_OK)
        return RG_OK;
    if (omitted_count > 0)
        return rg_fail(err, report.status, "%.950s; and %" PRId64 " more calls failed",
                       report.message, omitted_count);
    return rg_fail(err, report.status, "%s", report.message);
}

void rg_close_deferred_errors(rg_deferred_errors *errors)
{
    while (errors->notification_count > 0)
        log_and_remove_oldest(errors);
}
