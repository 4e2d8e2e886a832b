#include "base/error.h"

#include <stdarg.h>

void rg_error_set(rg_error *err, rg_status status, const char *format, ...)
{
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    err->status = status;
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
}

const char *rg_version(void)
{
    return RG_VERSION;
}
