/* Loading, contexts, streams, capture and failures, against the test driver. */
#include "check.h"
#include "qk_cuda.h"
#include "test_driver.h"

#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

static int fresh_gpu(void)
{
    static int used;
    CHECK(used < TEST_GPUS);
    return used++;
}

/* One launch. The value is rounded exactly if the call succeeds. */
static qk_status round_one(int gpu, void *stream)
{
    float value = 1.3F;
    qk_status status = qk_cuda_posit(&value, &value, 1, 8, 1, 1, gpu, stream);
    CHECK(value == (status == QK_OK ? 1.3125F : 1.3F));
    return status;
}

/* A fill and two launches. */
static qk_status round_columns(const float input[4], float output[4], int gpu, void *stream)
{
    static float scratch[2];
    return qk_cuda_block(input, NULL, output, scratch, 2, 2, 1, 4, gpu, stream);
}

static void test_each_gpu_is_prepared_once(void)
{
    int gpus[] = {fresh_gpu(), fresh_gpu()};
    for (int i = 0; i < 6; i++)
        CHECK(round_one(gpus[i % 2], NULL) == QK_OK);
    for (int i = 0; i < 2; i++)
        CHECK(test_gpu_modules(gpus[i]) == 1 && test_gpu_retains(gpus[i]) == 1);
}

static void test_the_thread_keeps_its_context(void)
{
    int gpu = fresh_gpu(), other = fresh_gpu();
    const int before[] = {other, -1, gpu, -1};
    for (int i = 0; i < 4; i++) {
        test_thread_set_gpu(before[i]);
        CHECK(round_one(gpu, NULL) == QK_OK);
        CHECK(test_thread_gpu() == before[i]);
    }
}

static void test_all_work_goes_to_the_given_stream(void)
{
    int gpu = fresh_gpu();
    void *stream = test_stream_create(gpu), *foreign = test_stream_create(fresh_gpu());
    float values[4] = {0};
    CHECK(round_columns(values, values, gpu, stream) == QK_OK);
    CHECK(test_stream_operations(stream) == 3);
    CHECK(round_one(gpu, foreign) == QK_CUDA_DRIVER_ERROR + CUDA_ERROR_INVALID_HANDLE);
    test_stream_destroy(stream);
    test_stream_destroy(foreign);
}

static void test_capture_needs_one_call_before_it(void)
{
    int gpu = fresh_gpu();
    void *stream = test_stream_create(gpu);
    test_stream_begin_capture(stream);
    CHECK(round_one(gpu, stream) == QK_CUDA_NOT_WARM);
    CHECK(test_gpu_modules(gpu) == 0 && test_gpu_retains(gpu) == 0 && test_thread_gpu() == -1);
    test_stream_end_capture(stream);
    CHECK(qk_cuda_posit(NULL, NULL, 0, 8, 1, 1, gpu, stream) == QK_OK);
    CHECK(test_gpu_modules(gpu) == 1 && test_stream_operations(stream) == 0);
    test_stream_destroy(stream);
}

/* The second replay has a smaller maximum, which shows that the graph clears the first one. */
static void test_a_graph_replays_on_new_values(void)
{
    int gpu = fresh_gpu();
    void *stream = test_stream_create(gpu);
    float input[4] = {16, 1, 7, 0.3F}, output[4] = {0}, host = 5, uploaded = 0;
    CHECK(round_one(gpu, NULL) == QK_OK);
    test_driver_fail("cuModuleGetFunction", CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    test_stream_begin_capture(stream);
    CHECK(round_columns(input, output, gpu, stream) == QK_OK);
    CHECK(qk_cuda_upload(&host, &uploaded, 1, gpu, stream) == QK_OK);
    test_stream_end_capture(stream);
    test_driver_fail(NULL, 0);
    CHECK(output[0] == 0 && uploaded == 0);
    host = 6;
    test_stream_replay(stream);
    CHECK(output[2] == 8 && output[3] == 0.25F && uploaded == 5);
    input[0] = 1;
    test_stream_replay(stream);
    CHECK(output[2] == 7);
    test_stream_destroy(stream);
}

enum { COLUMNS = 32 };

/* In groups of 16 with NVFP4's scales, which takes a fill and two launches. */
static qk_conversion conversion_create(float *input, float *output)
{
    static const qk_format nvfp4 = {
        sizeof nvfp4,       QK_FAMILY_FLOAT,          QK_FLOAT_ALL_FINITE, .exponent_bits = 2,
        .fraction_bits = 1, .scaling = QK_SCALING_NV, .group_size = 16};
    return (qk_conversion){sizeof(qk_conversion),
                           QK_QUANTIZE,
                           QK_STOCHASTIC,
                           .format = &nvfp4,
                           .input = {input, 1, COLUMNS, QK_TYPE_FLOAT32, 0},
                           .output = {output, 1, COLUMNS, QK_TYPE_FLOAT32, 0}};
}

/* The values shrink, which shows that the graph clears the scratch. */
static void test_a_graph_measures_and_draws_anew(void)
{
    int gpu = fresh_gpu();
    void *stream = test_stream_create(gpu);
    float input[COLUMNS], output[COLUMNS], expected[COLUMNS], scratch[QK_CUDA_SCRATCH_BYTES / 4];
    qk_conversion on_gpu = conversion_create(input, output);
    qk_conversion on_cpu = conversion_create(input, expected);
    CHECK(round_one(gpu, NULL) == QK_OK);
    test_stream_begin_capture(stream);
    CHECK(qk_cuda_convert(&on_gpu, &on_cpu.seed, scratch, gpu, stream) == QK_OK);
    test_stream_end_capture(stream);
    CHECK(test_stream_operations(stream) == 3);
    for (on_cpu.seed = 1; on_cpu.seed < 4; on_cpu.seed++) {
        for (int i = 0; i < COLUMNS; i++)
            input[i] = (float)i / (float)on_cpu.seed;
        test_stream_replay(stream);
        CHECK(qk_convert(&on_cpu, NULL) == QK_OK);
        for (int i = 0; i < COLUMNS; i++)
            CHECK(output[i] == expected[i]);
    }
    test_stream_destroy(stream);
}

static void test_a_graph_keeps_its_own_entries(void)
{
    int gpu = fresh_gpu();
    void *stream = test_stream_create(gpu);
    float input[COLUMNS] = {3, -0.9F}, output[COLUMNS], entries[] = {-0.5F, 1};
    qk_format format = {sizeof format,    QK_FAMILY_CODEBOOK, .scaling = QK_SCALING_FLOAT32,
                        .group_size = 16, .entry_count = 2,   .entries = entries};
    qk_conversion call = conversion_create(input, output);
    call.format = &format;
    call.flags = 0;
    CHECK(round_one(gpu, NULL) == QK_OK);
    test_stream_begin_capture(stream);
    CHECK(qk_cuda_convert(&call, NULL, NULL, gpu, stream) == QK_OK);
    test_stream_end_capture(stream);
    entries[0] = -1;
    test_stream_replay(stream);
    CHECK(test_stream_operations(stream) == 1 && output[1] == -1.5F);
    test_stream_destroy(stream);
}

static void test_a_bad_conversion_never_reaches_the_driver(void)
{
    static const float entries[QK_CUDA_MOST_ENTRIES + 1];
    int gpu = fresh_gpu();
    float a[COLUMNS] = {0};
    _Alignas(8) char room[24] = {0};
    qk_conversion call = conversion_create(a, a), wrong = call;
    CHECK(qk_cuda_convert(NULL, NULL, room, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_convert(&call, NULL, NULL, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_convert(&call, NULL, room + 1, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_convert(&call, (void *)(room + 4), room, gpu, NULL) == QK_INVALID_ARGUMENT);
    wrong.input.rows = (uint64_t)1 << 34;
    CHECK(qk_cuda_convert(&wrong, NULL, room, gpu, NULL) == QK_INVALID_TENSOR);
    wrong.output.rows = wrong.input.rows;
    CHECK(qk_cuda_convert(&wrong, NULL, room, gpu, NULL) == QK_INVALID_ARGUMENT);
    qk_format table = {sizeof table, QK_FAMILY_TABLE, .entry_count = QK_CUDA_MOST_ENTRIES + 1,
                       .entries = entries};
    call.format = &table;
    call.flags = 0;
    CHECK(qk_cuda_convert(&call, NULL, NULL, gpu, NULL) == QK_UNSUPPORTED);
    CHECK(test_gpu_retains(gpu) == 0);
}

static void test_a_bad_run_never_reaches_the_driver(void)
{
    int gpu = fresh_gpu();
    float a[4] = {0}, scratch[2];
    qk_call call = {sizeof call, QK_FAMILY_BLOCK, QK_DIALECT_IEEE, .word_bits = 8, .count = 4,
                    .blocks = 2, .inner = 2,      .input = a,      .output = a};
    CHECK(qk_cuda_run(NULL, NULL, scratch, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_run(&call, NULL, NULL, gpu, NULL) == QK_INVALID_ARGUMENT);
    qk_call wrong[] = {call, call, call, call, call};
    wrong[0].inner = 3;
    wrong[1].word_bits = 25;
    wrong[2].dialect = QK_DIALECT_QTORCH_0_3;
    wrong[3].family = QK_FAMILY_FLOAT;
    wrong[4].flags = QK_FIXED_CLAMP;
    CHECK(qk_cuda_run(&wrong[0], NULL, scratch, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_run(&wrong[1], NULL, scratch, gpu, NULL) == QK_INVALID_FORMAT);
    for (int i = 2; i < 5; i++)
        CHECK(qk_cuda_run(&wrong[i], NULL, scratch, gpu, NULL) == QK_UNSUPPORTED);
    CHECK(test_gpu_retains(gpu) == 0);
}

enum { RACERS = 8 };
static pthread_barrier_t start_line;

static void *race(void *gpus)
{
    pthread_barrier_wait(&start_line);
    for (int i = 0; i < 20; i++) {
        CHECK(round_one(((const int *)gpus)[i % 2], NULL) == QK_OK);
        CHECK(test_thread_gpu() == -1);
    }
    return NULL;
}

static void test_threads_may_race_to_the_first_call(void)
{
    int gpus[] = {fresh_gpu(), fresh_gpu()};
    pthread_t racers[RACERS];
    pthread_barrier_init(&start_line, NULL, RACERS);
    for (int i = 0; i < RACERS; i++)
        CHECK(pthread_create(&racers[i], NULL, race, gpus) == 0);
    for (int i = 0; i < RACERS; i++)
        pthread_join(racers[i], NULL);
    pthread_barrier_destroy(&start_line);
    CHECK(test_gpu_modules(gpus[0]) >= 1 && test_gpu_modules(gpus[0]) <= RACERS);
}

static void test_a_failure_is_reported_and_leaves_nothing_behind(void)
{
    static const struct {
        const char *function;
        int result;
        const char *words;
    } failures[] = {
        {"cuInit", CUDA_ERROR_NOT_INITIALIZED, "`spawn`"},
        {"cuInit", CUDA_ERROR_STUB_LIBRARY, "`stubs`"},
        {"cuInit", CUDA_ERROR_NO_DEVICE, "CUDA_VISIBLE_DEVICES"},
        {"cuInit", CUDA_ERROR_SYSTEM_NOT_READY, "fabricmanager"},
        {"cuInit", CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, "reboot"},
        {"cuInit", CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, "`compat`"},
        {"cuDeviceGet", CUDA_ERROR_DEINITIALIZED, "shutting down"},
        {"cuDeviceGetAttribute", CUDA_ERROR_UNKNOWN, "qpkg doctor"},
        {"cuDevicePrimaryCtxRetain", CUDA_ERROR_DEVICE_UNAVAILABLE, "compute mode"},
        {"cuCtxPushCurrent_v2", CUDA_ERROR_CONTEXT_IS_DESTROYED, "restart"},
        {"cuStreamIsCapturing", CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, "capturing stream"},
        {"cuModuleLoadData", CUDA_ERROR_NO_BINARY_FOR_GPU, "qpkg upgrade"},
        {"cuModuleLoadData", CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "update the driver"},
        {"cuModuleLoadData", CUDA_ERROR_JIT_COMPILATION_DISABLED, "CUDA_DISABLE_PTX_JIT"},
        {"cuModuleGetFunction", CUDA_ERROR_OUT_OF_MEMORY, "empty_cache"},
        {"cuMemsetD32Async", CUDA_ERROR_ECC_UNCORRECTABLE, "hardware"},
        {"cuLaunchKernel", CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_LAUNCH_BLOCKING"},
    };
    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++) {
        int gpu = fresh_gpu();
        float input[4] = {1, 2, 3, 4}, output[4] = {0};
        test_driver_fail(failures[i].function, failures[i].result);
        qk_status status = round_columns(input, output, gpu, NULL);
        test_driver_fail(NULL, 0);
        CHECK(status == QK_CUDA_DRIVER_ERROR + failures[i].result);
        CHECK(strstr(qk_cuda_status_text(status), failures[i].words));
        CHECK(output[0] == 0 && test_thread_gpu() == -1);
        CHECK(round_one(gpu, NULL) == QK_OK && test_gpu_retains(gpu) == 1);
    }
}

static void test_errors_have_the_drivers_names(void)
{
    const char *name = qk_cuda_error_name(QK_CUDA_DRIVER_ERROR + CUDA_ERROR_NO_BINARY_FOR_GPU);
    CHECK(name && strcmp(name, "CUDA_ERROR_NO_BINARY_FOR_GPU") == 0);
    CHECK(!qk_cuda_error_name(QK_CUDA_DRIVER_ERROR + 12345) && !qk_cuda_error_name(QK_OK));
    CHECK(strcmp(qk_cuda_status_text(QK_INVALID_FORMAT), qk_status_text(QK_INVALID_FORMAT)) == 0);
}

static void test_bad_arguments_never_reach_the_driver(void)
{
    int gpu = fresh_gpu();
    float a[2] = {0};
    uint64_t huge = (uint64_t)1 << 40;
    CHECK(qk_cuda_posit(NULL, a, 1, 8, 1, 1, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_posit(a, (void *)((char *)a + 1), 1, 8, 1, 1, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_posit(a, a, huge, 8, 1, 1, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_block(a, NULL, a, a, huge, huge, 1, 4, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_block(a, NULL, a, NULL, 1, 1, 1, 4, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_table(a, a, 1, NULL, NULL, 1, 1, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_upload(NULL, a, 1, gpu, NULL) == QK_INVALID_ARGUMENT);
    CHECK(qk_cuda_posit(a, a, 1, 17, 1, 1, gpu, NULL) == QK_INVALID_FORMAT);
    CHECK(qk_cuda_float(a, NULL, a, 1, 32, 1, QK_DIALECT_QTORCH_0_2, gpu, NULL) ==
          QK_INVALID_FORMAT);
    CHECK(qk_cuda_fixed(a, NULL, a, NULL, 1, 8, 127, 0, gpu, NULL) == QK_INVALID_FORMAT);
    CHECK(qk_cuda_block_simulated(a, NULL, a, a, 1, 23, gpu, NULL) == QK_INVALID_FORMAT);
    CHECK(qk_cuda_float(a, NULL, a, 1, 4, 3, 99, gpu, NULL) == QK_UNSUPPORTED);
    CHECK(qk_cuda_fixed(a, NULL, a, NULL, 1, 8, 4, 1U << 31, gpu, NULL) == QK_UNSUPPORTED);
    CHECK(qk_cuda_posit_activation(a, a, 1, 8, 99, gpu, NULL) == QK_UNSUPPORTED);
    CHECK(test_gpu_retains(gpu) == 0);
    const int absent[] = {-1, TEST_GPUS, INT32_MAX};
    for (int i = 0; i < 3; i++)
        CHECK(round_one(absent[i], NULL) == QK_CUDA_DRIVER_ERROR + CUDA_ERROR_INVALID_DEVICE);
}

int main(void)
{
    test_each_gpu_is_prepared_once();
    test_the_thread_keeps_its_context();
    test_all_work_goes_to_the_given_stream();
    test_capture_needs_one_call_before_it();
    test_a_graph_replays_on_new_values();
    test_a_graph_measures_and_draws_anew();
    test_a_graph_keeps_its_own_entries();
    test_a_bad_conversion_never_reaches_the_driver();
    test_a_bad_run_never_reaches_the_driver();
    test_threads_may_race_to_the_first_call();
    test_a_failure_is_reported_and_leaves_nothing_behind();
    test_errors_have_the_drivers_names();
    test_bad_arguments_never_reach_the_driver();
    return 0;
}
