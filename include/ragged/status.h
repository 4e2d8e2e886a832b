/* Status codes, error messages and the library's version. */
#ifndef RAGGED_STATUS_H
#define RAGGED_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RG_VERSION "0.1.0"

#if defined(_WIN32) && defined(RG_BUILDING) && defined(DLL_EXPORT)
#define RG_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define RG_API __attribute__((visibility("default")))
#else
#define RG_API
#endif

/* clang-format off */
#ifdef __cplusplus
#define RG_BEGIN_DECLS extern "C" {
#define RG_END_DECLS }
#else
#define RG_BEGIN_DECLS
#define RG_END_DECLS
#endif
/* clang-format on */

RG_BEGIN_DECLS

typedef enum rg_status {
    RG_OK = 0,
    RG_ERROR_VALUE,       /* a bad argument, or bad data in one */
    RG_ERROR_TYPE,        /* a tensor of the wrong element type */
    RG_ERROR_INDEX,       /* an index, position or axis out of range */
    RG_ERROR_MEMORY,      /* the host is out of memory */
    RG_ERROR_DEVICE,      /* no such device, or its driver failed */
    RG_ERROR_UNSUPPORTED, /* a strict context's device lacks fp64, CLBlast or memory */
} rg_status;

/* Filled by a call that fails, and left unchanged by one that succeeds. */
typedef struct rg_error {
    rg_status status;
    char message[1024];
} rg_error;

/* Returns from the calling function when `call` fails. */
#define RG_TRY(call)                                                                               \
    do {                                                                                           \
        const rg_status rg_try_status = (call);                                                    \
        if (rg_try_status != RG_OK)                                                                \
            return rg_try_status;                                                                  \
    } while (0)

/* The version of the library that is loaded. */
RG_API const char *rg_version(void);

RG_END_DECLS
#endif
