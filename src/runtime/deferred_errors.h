/* Errors that are found after their call has returned, and the threads that have yet to get them.
 */
#ifndef RG_RUNTIME_DEFERRED_ERRORS_H
#define RG_RUNTIME_DEFERRED_ERRORS_H

#include "runtime/context.h"

/* Shared by the ranges that it invalidates and the threads that are to get it. */
typedef struct rg_deferred_error {
    int reference_count;
    bool is_reported; /* to any thread */
    rg_error error;
} rg_deferred_error;

#define RG_MAX_NOTIFICATIONS 256

typedef struct rg_deferred_errors {
    const rg_context *ctx;
    int notification_count;
    struct rg_notification {
        uint64_t thread_id;
        rg_deferred_error *error;
        int64_t omitted_count; /* later errors of the thread, past its limit */
        bool is_reported;      /* by another thread's rg_finish */
    } notifications[RG_MAX_NOTIFICATIONS];
    rg_deferred_error spare; /* used if memory is short, and never freed */
} rg_deferred_errors;

/* Unique for the life of the process, unlike a pthread_t. */
uint64_t rg_get_thread_id(void);

/* "operation: cause", with one reference. */
rg_deferred_error *rg_create_deferred_error(rg_deferred_errors *errors, const char *operation,
                                            const rg_error *cause);
/* These two accept NULL. */
rg_deferred_error *rg_retain_deferred_error(rg_deferred_error *error);
void rg_release_deferred_error(rg_deferred_error *error);

/* A call of the thread has failed with `error`, or has read what that invalidated. */
void rg_notify_thread(rg_deferred_errors *errors, uint64_t thread_id, rg_deferred_error *error);
bool rg_has_notifications(const rg_deferred_errors *errors);

typedef enum { RG_REPORT_OWN_THREAD, RG_REPORT_ALL_THREADS } rg_report_scope;

/* Returns `first`, which may be NULL, and consumes the calling thread's errors; with
 * RG_REPORT_ALL_THREADS, it also returns those of other threads that nobody has got. Of several, it
 * returns the status of the first and as many messages as fit. */
rg_status rg_report_deferred_errors(rg_deferred_errors *errors, rg_deferred_error *first,
                                    rg_report_scope scope, rg_error *err);

/* Logs the errors that nobody has got, and releases all. */
void rg_close_deferred_errors(rg_deferred_errors *errors);

#endif
