/*
 * A stand-in for libcuda.so.1, whose device memory is the host's. It runs the kernels' own source,
 * and refuses what NVIDIA's documentation forbids: work with no current context, and functions or
 * streams of another one. These are its controls.
 */
#ifndef TESTS_CUDA_TEST_DRIVER_H
#define TESTS_CUDA_TEST_DRIVER_H

#include <stddef.h>
#include <stdint.h>

/* The library prepares each GPU once, so a test of that takes a GPU of its own. */
enum { TEST_GPUS = 128 };
/* The others have one multiprocessor, so that small arrays already take several rounds of a grid.
 */
enum { TEST_LARGE_GPU = TEST_GPUS - 1 };

/* From now on the driver function `name` returns `result`. Null ends it. */
void test_driver_fail(const char *name, int result);
/* Of each grid, runs only the first and the last `count` groups. Zero runs all. */
void test_driver_sample_groups(unsigned count);

/* The name of the kernel that this thread launched last. */
const char *test_driver_last_kernel(void);

int test_gpu_retains(int gpu);
int test_gpu_modules(int gpu);
/* The GPU whose context is current in this thread, or -1. */
int test_thread_gpu(void);
void test_thread_set_gpu(int gpu);

void *test_stream_create(int gpu);
void test_stream_destroy(void *stream);
/* The launches and fills that it was given. */
int test_stream_operations(void *stream);
/* Between these two, work is recorded and does not run. */
void test_stream_begin_capture(void *stream);
void test_stream_end_capture(void *stream);
void test_stream_replay(void *stream);

/* As the host's compiler lays it out; zero for an unknown kernel. */
size_t test_kernel_parameter_size(const char *name);

#endif
