/* An open OpenCL device, and the entries of its function table that other files define. */
#ifndef RG_OPENCL_QUEUE_H
#define RG_OPENCL_QUEUE_H

#include "backend/opencl/loader.h"

#include "backend/opencl/program_cache.h"

typedef struct rg_gemm_validation {
    bool is_done;
    rg_error result;
} rg_gemm_validation;

struct rg_queue {
    rg_cl_device device;
    cl_context context;
    cl_command_queue queue;

    rg_program_cache cache;
    struct rg_program *programs;
    rg_compiled_kernel *kernels;

    bool has_used_clblast;
    rg_gemm_validation gemm_validations[2][2]; /* float32 and float64; small and large products */
};

/* memory.c */
rg_status rg_cl_create_memory(rg_queue *queue, void **memory, int64_t bytes, const void *host,
                              bool is_written, rg_error *err);
rg_status rg_cl_import_memory(rg_queue *queue, rg_buffer *buffer, rg_error *err);
void rg_cl_release_memory(void *memory);
rg_status rg_cl_release_event(void *event, rg_error *err);
rg_status rg_cl_write(rg_queue *queue, void *memory, int64_t offset, int64_t bytes,
                      const void *source, void **event, rg_error *err);
rg_status rg_cl_read(rg_queue *queue, void *memory, int64_t offset, int64_t bytes,
                     void *destination, void **event, rg_error *err);
rg_status rg_cl_copy(rg_queue *queue, void *destination, void *source, int64_t offset,
                     int64_t bytes, rg_error *err);
rg_status rg_cl_map(rg_queue *queue, void **pointer, void *memory, int64_t bytes, bool is_written,
                    rg_error *err);
rg_status rg_cl_unmap(rg_queue *queue, void *memory, void *pointer, rg_error *err);

/* program.c */
rg_status rg_cl_build_kernel(rg_queue *queue, rg_build_result *result, const rg_kernel *kernel,
                             const uint8_t *options, rg_build_target target, rg_error *err);
void rg_cl_accept_kernel(rg_queue *queue, rg_compiled_kernel *kernel);
bool rg_cl_reject_kernel(rg_queue *queue, rg_compiled_kernel *kernel);
rg_status rg_cl_enqueue_kernel(rg_queue *queue, const rg_command *command, cl_event *event,
                               rg_error *err);
void rg_cl_release_programs(rg_queue *queue);

/* clblast.c */
rg_status rg_cl_prepare_gemm(rg_queue *queue, rg_queue *test_queue, const rg_gemm *gemm,
                             rg_build_target target, int64_t *scratch_bytes, double *build_seconds,
                             rg_error *err);
rg_status rg_cl_enqueue_gemm(rg_queue *queue, const rg_gemm *gemm, void *const *memory,
                             cl_event *event, rg_error *err);
/* Drops CLBlast's programs, which would keep the context alive. */
void rg_cl_clear_clblast_cache(void);

#endif
